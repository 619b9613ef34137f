//! An observation of Langfuse's, from a blob export (snake case) or its API (camel case).

use probity_domain::Answer;
use probity_provider::Json;

use super::{
    Members,
    captured::{self, CACHED},
    envelope,
    failure::Failure,
    logged, usage,
};
use crate::{
    Entry, Unusable,
    alteration::{SHORTENED, marks_a_cut},
    item::{Identity, Item, Place, ReplyId, hash},
    request::Request,
    time,
};

const OTHER_TYPES: [&str; 9] =
    ["SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"];
/// The AI SDK's steps that repeat the output of the model call beneath them.
const REPEATERS: [&str; 4] = ["ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject"];
const NO_OUTPUT: &str = "the generation has no `output`; export it with its input and output fields";

pub fn read(line: u64, record: &Members) -> Option<Vec<Item>> {
    let marks = ["traceId", "trace_id", "startTime", "start_time"];
    let kind = match marks.iter().filter_map(|name| record.find(name)).count() {
        0 => return None,
        // A plain record may have one such key, and a `type` of its own such as `event`.
        1 => record.get("type").text()?,
        _ => record.get("type").text()?.to_uppercase(),
    };
    let name = record.get("name").text().unwrap_or_default();
    let step = || vec![Item::Step(place(record))];
    match kind.as_str() {
        "GENERATION" if name.rsplit(':').next().is_some_and(|step| REPEATERS.contains(&step)) => Some(step()),
        "GENERATION" => Some(vec![generation(line, record)]),
        other => OTHER_TYPES.contains(&other).then(step),
    }
}

fn generation(line: u64, record: &Members) -> Item {
    let (output, metadata) = (record.get("output").content(), record.get("metadata").content());
    let (input, metadata) = (record.get("input").content(), Json::whole(&metadata));
    // Langfuse keeps the attributes of a span that it does not know in `metadata.attributes`.
    let attributes = metadata.get("attributes").content();
    let mut marks = metadata.members().chain(Json::whole(&attributes).members());
    let logged = if metadata.get("cache_hit").content().eq_ignore_ascii_case(b"true") {
        Err(Unusable::unreadable(CACHED))
    } else if marks.any(|(name, value)| marks_a_cut(&name.content(), || value.content())) {
        Err(Unusable::unreadable(SHORTENED))
    } else if matches!(&output[..], b"" | b"null") {
        Err(Unusable::unreadable(NO_OUTPUT))
    } else {
        captured::answer(output.clone(), None)
    };
    let failed = record.get("level").is("ERROR");
    let unopened = (logged.is_err() && !failed && envelope::sign_in(&output).is_some())
        .then(|| logged::answer(output, None).ok().map(Box::new))
        .flatten();
    let answer = if failed {
        let error = record.first_of(&["statusMessage", "status_message"]).text();
        // Some integrations log the error as the output too.
        let logged =
            logged.ok().filter(|answer| error.as_ref().is_none_or(|error| answer.text != error.as_bytes()));
        Failure::saying(error).answer(logged)
    } else {
        logged
    };
    let usage = usage::read(Json::whole(&record.first_of(&["usageDetails", "usage_details"]).content()));
    let costs = record.first_of(&["costDetails", "cost_details"]).content();
    let total = record.first_of(&["calculatedTotalCost", "totalCost", "total_cost"]);
    let cost = usage::cost(Json::whole(&costs).get("total")).or_else(|| usage::cost(total));
    let answer =
        answer.map(|answer| Answer { usage: answer.usage.or(usage), cost: answer.cost.or(cost), ..answer });
    let mut request = Request::default();
    request.add_input(&input);
    request.add_logged_parameters(&record.first_of(&["modelParameters", "model_parameters"]).content());
    request.add_format(String::from_utf8_lossy(&metadata.get("response_format").content()).into());
    let entry = Entry {
        id: logged::name(record.get("id")),
        model: logged::name(record.first_of(&["provided_model_name", "providedModelName", "model"])),
        prompt: prompt_version(
            logged::name(record.first_of(&["promptName", "prompt_name"])),
            logged::name(record.first_of(&["promptVersion", "prompt_version"])),
        ),
        unopened,
        ..Entry::of(line, answer)
    };
    let entry = request.into_entry(entry);
    let identity = Identity {
        place: place(record),
        writer: hash(record.get("name").raw()),
        reply: ReplyId::in_answer(&entry),
        end: record.first_of(&["endTime", "end_time"]).text().and_then(|end| time::parse(&end).ok()),
        failed,
        ..Identity::default()
    };
    Item::Call(entry.at(record.first_of(&["startTime", "start_time"]).text()).ending(identity.end), identity)
}

pub fn prompt_version(name: Option<String>, version: Option<String>) -> Option<String> {
    name.map(|name| version.map_or(name.clone(), |version| format!("{name} v{version}")))
}

fn place(record: &Members) -> Place {
    let trace = record.first_of(&["traceId", "trace_id"]).text();
    let parent = record.first_of(&["parentObservationId", "parent_observation_id"]).text();
    Place::of(trace.as_deref(), record.get("id").text().as_deref(), parent.as_deref())
}
