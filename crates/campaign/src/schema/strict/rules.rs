//! Each provider's strict mode, from its documentation, its SDK or its source. Only llama.cpp was called, with the
//! campaign of `init --template keywords`.

use probity_domain::Provider;

use super::features::Feature::{self, *};

#[derive(PartialEq)]
pub(super) struct Rule {
    pub feature: Feature,
    pub effect: Effect,
    /// False where the sources are silent, dated or at odds.
    pub is_verified: bool,
    pub advice: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Rejects,
    /// In these words.
    Otherwise(&'static str),
}

pub(super) fn of(provider: Provider) -> &'static [Rule] {
    match provider {
        Provider::Openai => OPENAI,
        Provider::Azure => AZURE,
        Provider::Anthropic | Provider::Foundry => ANTHROPIC,
        Provider::Gemini | Provider::Vertex => GEMINI,
        Provider::Bedrock => BEDROCK,
        Provider::Groq => GROQ,
        Provider::Cerebras => CEREBRAS,
        Provider::Vllm => VLLM,
        Provider::Llamacpp => LLAMA_CPP,
        Provider::Openrouter
        | Provider::Mistral
        | Provider::Together
        | Provider::Deepseek
        | Provider::Ollama => UNKNOWN,
    }
}

const TO_RULE: &str = "remove it, and check the same under `rules`";
const STILL_GRADED: &str = "answers are still graded against it, so state it in the prompt";
const SHRINK: &str = "split or flatten the schema";
const WRAP: &str = "wrap the schema in an object with one property";
const TRY_FIRST: &str = "try a few trials first";
const IGNORES: Effect = Effect::Otherwise("ignores");
const NUMERIC: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf";
const LOGIC: &str = "allOf not if then else dependencies dependentRequired dependentSchemas";
const RARE: &str = "patternProperties unevaluatedProperties unevaluatedItems minProperties maxProperties";

pub(super) const OBJECT_AT_ROOT: Rule = rejects(RootNotObject, WRAP);
pub(super) const OBJECT_AS_ARGUMENTS: Rule =
    rejects(RootNotObject, "a tool's arguments are an object, so wrap the schema in one").unverified();
const ALL_REQUIRED: Rule =
    rejects(OptionalProperty, "require every property, and allow null where one may be absent");
const CLOSED: Rule = rejects(OpenObject, "set it on every object");
const ONE_OF: Rule = rejects(Keywords("oneOf"), "use `anyOf`");
const NO_RECURSION: Rule = rejects(Recursion, "write out as many levels as you need");

const OPENAI: &[Rule] = &[
    OBJECT_AT_ROOT,
    rejects(UnionAtRoot, WRAP),
    ALL_REQUIRED,
    CLOSED,
    rejects(Keywords(LOGIC), TO_RULE),
    ONE_OF.unverified(),
    rejects(FormatBeyond("date-time time date duration email hostname ipv4 ipv6 uuid"), "use a `pattern`"),
    rejects(Keywords("uniqueItems contains minContains maxContains propertyNames"), TO_RULE).unverified(),
    may_lack(Keywords("minLength maxLength prefixItems"), TRY_FIRST),
    may_lack(Keywords(RARE), TRY_FIRST),
    rejects(PropertiesOver(5000), SHRINK),
    rejects(DepthOver(10), SHRINK),
    rejects(EnumValuesOver(1000), SHRINK),
];

const AZURE_LISTS: &str = "its documentation lists that as unsupported";
const AZURE: &[Rule] = &[
    OBJECT_AT_ROOT,
    rejects(UnionAtRoot, WRAP),
    ALL_REQUIRED,
    CLOSED,
    rejects(Keywords(LOGIC), TO_RULE),
    ONE_OF.unverified(),
    may_lack(Keywords("minLength maxLength pattern format"), AZURE_LISTS),
    may_lack(Keywords(NUMERIC), AZURE_LISTS),
    may_lack(
        Keywords("minItems maxItems uniqueItems contains minContains maxContains propertyNames"),
        AZURE_LISTS,
    ),
    may_lack(Keywords(RARE), AZURE_LISTS),
    rejects(PropertiesOver(100), SHRINK).unverified(),
    rejects(DepthOver(5), SHRINK).unverified(),
];

const ANTHROPIC: &[Rule] = &[
    CLOSED,
    NO_RECURSION,
    ONE_OF,
    rejects(Keywords(NUMERIC), TO_RULE),
    rejects(
        Keywords("not minLength maxLength maxItems uniqueItems contains minContains maxContains"),
        TO_RULE,
    ),
    rejects(MinItemsOverOne, TO_RULE),
    rejects(Lookaround, "rewrite the pattern without it"),
    may_lack(
        FormatBeyond("date-time time date duration email hostname uri ipv4 ipv6 uuid"),
        "use a `pattern`",
    ),
    may_lack(
        Keywords("if then else dependencies dependentRequired dependentSchemas propertyNames prefixItems"),
        TRY_FIRST,
    ),
    may_lack(Keywords(RARE), TRY_FIRST),
    rule(
        LetteredChoice,
        Effect::Otherwise("does not guarantee the letter case of"),
        "another case fails the contract",
    ),
];

const GEMINI: &[Rule] = &[
    rule(
        KeywordsBeyond(
            "type format enum items prefixItems minItems maxItems minimum maximum anyOf oneOf properties \
             additionalProperties required $ref",
        ),
        IGNORES,
        STILL_GRADED,
    ),
    rule(Keywords("oneOf"), Effect::Otherwise("loosens"), "it is read as `anyOf`"),
    rejects(RequiredRecursion, "make a property on the cycle optional"),
];

const BEDROCK: &[Rule] = &[
    rejects(Keywords(NUMERIC), "that is known of Claude; check it under `rules`"),
    rejects(Keywords("maxItems"), "that is known of Claude; check it under `rules`"),
    rejects(MinItemsOverOne, "that is known of Claude; check it under `rules`"),
    CLOSED.unverified(),
    NO_RECURSION.unverified(),
];

const GROQ: &[Rule] = &[ALL_REQUIRED, CLOSED];

const CEREBRAS: &[Rule] = &[
    CLOSED,
    rejects(Keywords("minItems"), TO_RULE).unverified(),
    may_lack(
        KeywordsBeyond("type enum items anyOf properties additionalProperties required $ref minItems"),
        TRY_FIRST,
    ),
];

const XGRAMMAR: Effect = Effect::Otherwise("cannot use xgrammar for");
const OTHER_BACKEND: &str = "by default it picks another backend, and if held to that one it refuses";
const VLLM: &[Rule] = &[
    rule(Keywords("multipleOf uniqueItems contains minContains maxContains"), XGRAMMAR, OTHER_BACKEND),
    rule(PatternWithLength, XGRAMMAR, OTHER_BACKEND),
    rule(
        FormatBeyond(
            "email date time date-time duration ipv4 ipv6 hostname uuid uri uri-reference uri-template \
             json-pointer relative-json-pointer",
        ),
        XGRAMMAR,
        OTHER_BACKEND,
    )
    .unverified(),
];

const DROPS_ALL: Effect = Effect::Otherwise("drops the whole schema for");
const LLAMA_CPP: &[Rule] = &[
    rule(
        Keywords(
            "multipleOf uniqueItems contains minContains maxContains not if then else dependentSchemas patternProperties",
        ),
        IGNORES,
        STILL_GRADED,
    ),
    rule(FractionalBounds, IGNORES, "it bounds only `\"type\": \"integer\"`"),
    rule(FormatBeyond("date time date-time uuid"), IGNORES, "use a `pattern`"),
    rejects(UnanchoredPattern, "start it with `^` and end it with `$`"),
    rule(Escapes("d"), DROPS_ALL, "write `[0-9]`"),
    rule(Escapes("w"), DROPS_ALL, "write `[A-Za-z0-9_]`"),
    rule(Escapes("DsSW"), DROPS_ALL, "spell the class out, as in `[^0-9]`").unverified(),
    rule(ImplicitlyOpen, Effect::Otherwise("closes"), "the model cannot add keys that the schema allows"),
];

const UNKNOWN: &[Rule] = &[may_lack(
    KeywordsBeyond("type enum items properties additionalProperties required"),
    "no source says which keywords it enforces",
)];

const fn rule(feature: Feature, effect: Effect, advice: &'static str) -> Rule {
    Rule { feature, effect, is_verified: true, advice }
}

const fn rejects(feature: Feature, advice: &'static str) -> Rule {
    rule(feature, Effect::Rejects, advice)
}

const fn may_lack(feature: Feature, advice: &'static str) -> Rule {
    rule(feature, Effect::Otherwise("may reject or ignore"), advice).unverified()
}

impl Rule {
    const fn unverified(self) -> Self {
        Self { is_verified: false, ..self }
    }
}
