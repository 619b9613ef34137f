# Only what is required.
image: {repository: registry.example.com/probity}
database: {existingSecret: probity-database}
tokens: {existingSecret: probity-tokens}
