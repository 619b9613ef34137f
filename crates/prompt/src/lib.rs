//! Prompt templates: a prompt version, a schema and a case in, the conversation that the model receives out.
//!
//! A [`Template`] is compiled once for each prompt version. To render it, `messages` reads each message and has its
//! texts filled in: `variables` hands the case's JSON to minijinja, `print` writes values back as JSON, with numbers
//! spelt as the user wrote them, and `files` puts attachments in their places. `turns` then checks the whole.

mod body;
mod error;
mod files;
mod messages;
mod placeholders;
mod print;
mod spellings;
mod turns;
mod variables;

use std::{collections::BTreeSet, io};

pub use body::{BodyError, BodyTemplate};
pub use error::{Part, TemplateError};
pub use messages::{as_logged, as_written, check_sendable, is_conversation};
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, syntax::SyntaxConfig};
pub use placeholders::{Placeholder, placeholders};
use probity_domain::{Case, Content, Message, Prompt, PromptVersion, Recorded, SchemaVersion};
use serde_json::{Value as Json, json};

/// The variable that holds the cell's schema.
pub const SCHEMA_VARIABLE: &str = "schema";
/// One unit pays for one instruction, or for building 64 bytes of text.
const FUEL: u64 = 2_000_000;

/// A compiled prompt version. It reads no file and no environment variable.
#[derive(Debug)]
pub struct Template {
    /// It has each text of the messages, named by that text.
    environment: Environment<'static>,
    messages: Vec<(Part, Json)>,
    is_continued: bool,
    mentions_schema: bool,
}

impl Template {
    pub fn compile(version: &PromptVersion) -> Result<Self, TemplateError> {
        let mut environment = environment().map_err(|error| TemplateError::new(Part::Whole, &error))?;
        let system =
            version.system.iter().map(|text| (Part::System, json!({"role": "system", "content": text})));
        let user = Some(&version.user).filter(|text| !text.is_empty());
        let user = user.map(|text| (Part::User, json!({"role": "user", "content": text})));
        let listed = (0..).map(Part::Message).zip(version.messages.iter().cloned());
        let messages: Vec<_> = system.chain(user).chain(listed).collect();
        let mut mentions_schema = false;
        for (part, message) in &messages {
            read_message(*part, message, &mut Vec::new(), |text| {
                mentions_schema |= text.contains(SCHEMA_VARIABLE);
                environment.add_template_owned(text.to_owned(), text.to_owned())?;
                Ok(vec![Content::Text(text.to_owned())])
            })?;
        }
        Ok(Self { environment, messages, is_continued: version.continued, mentions_schema })
    }

    pub fn render(&self, contract: &SchemaVersion, case: &Case) -> Result<Prompt, TemplateError> {
        let of_whole = |message: String| TemplateError::of(Part::Whole, &message);
        let recorded = Recorded::of(case).map_err(|error| of_whole(error.to_string()))?;
        let (own, format) = recorded.map_or((None, None), |recorded| (recorded.contract, recorded.format));
        let contract = own.as_ref().unwrap_or(contract);
        let (mut messages, tools) = (Vec::new(), contract.tools.clone());
        if !self.messages.is_empty() {
            let schema =
                self.mentions_schema.then(|| contract.sent.clone().unwrap_or_else(|| contract.shown()));
            let variables = case.variables.iter().map(|(name, value)| (name.as_str(), value));
            let context =
                variables::context(variables.chain(schema.iter().map(|schema| (SCHEMA_VARIABLE, schema))));
            for (part, message) in &self.messages {
                let fill = |text: &str| Ok(files::split(self.render_text(text, &context)?, case));
                read_message(*part, message, &mut messages, fill)?;
            }
        }
        let following = case.variables.get(PromptVersion::MESSAGES).filter(|_| self.is_continued);
        for (position, message) in following.and_then(Json::as_array).into_iter().flatten().enumerate() {
            // A case's text is data, and never a template.
            let as_it_is = |text: &str| Ok(vec![Content::Text(text.to_owned())]);
            read_message(Part::CaseMessage(position), message, &mut messages, as_it_is)?;
        }
        turns::check(&mut messages).map_err(of_whole)?;
        let schema = own.map(|own| own.document).filter(|schema| !schema.is_null());
        Ok(Prompt { messages, tools, format, schema })
    }

    /// The names that the template reads without setting them itself.
    pub fn variables(&self) -> BTreeSet<String> {
        self.environment.templates().flat_map(|(_, template)| template.undeclared_variables(false)).collect()
    }

    fn render_text(&self, text: &str, context: &Value) -> Result<String, minijinja::Error> {
        let mut output = Capped::default();
        self.environment.get_template(text)?.render_captured_to(context.clone(), &mut output)?;
        Ok(String::from_utf8_lossy(&output.0).into_owned())
    }
}

fn read_message(
    part: Part,
    written: &Json,
    messages: &mut Vec<Message>,
    mut fill: impl FnMut(&str) -> Result<Vec<Content>, minijinja::Error>,
) -> Result<(), TemplateError> {
    let mut of_template = None;
    let mut fill = |text: &str| {
        fill(text).map_err(|error| of_template.insert(TemplateError::new(part, &error)).to_string())
    };
    let read = messages::read(written, &mut fill, messages);
    read.map_err(|message| of_template.unwrap_or_else(|| TemplateError::of(part, &message)))
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(FUEL));
    environment.set_recursion_limit(100);
    // Only in debug mode does an error name the undefined variable, and release builds default to off.
    environment.set_debug(true);
    environment.remove_global("debug");
    print::install(&mut environment);
    Ok(environment)
}

#[derive(Default)]
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > print::MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests;
