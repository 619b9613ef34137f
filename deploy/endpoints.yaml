# What Compose's workers offer, besides each built-in endpoint whose key is in keys.env. For example:
#
# endpoints:
#   lab:
#     base_url: https://llm.example.com/v1
#     key_env: LAB_KEY
#   openai: {rpm: 300}
endpoints: {}
