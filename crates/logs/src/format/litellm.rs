//! LiteLLM's standard logging payload, or a row of its spend logs.

use probity_domain::Answer;
use probity_provider::Json;

use super::{
    Members,
    captured::{self, CACHED},
    failure::Failure,
    logged, usage,
};
use crate::{
    Entry, Unusable,
    alteration::alteration,
    item::{Identity, Item, Place, ReplyId, hash},
    request::Request,
    time,
};

/// Each also comes with `a` before it, for async.
const MODEL_CALLS: [&str; 6] = [
    "completion",
    "text_completion",
    "responses",
    "anthropic_messages",
    "generate_content",
    "generate_content_stream",
];
/// These return a reply that an earlier call made.
const REREADS: [&str; 4] = ["get", "retrieve", "cancel", "list"];
const UNKNOWN: &str = "the response has an unknown form";
const NOT_STORED: &str = "the row holds no response; for spend logs, set `store_prompts_in_spend_logs`";

pub fn read(line: u64, row: &Members) -> Option<Vec<Item>> {
    let start = row.find("startTime").filter(|_| !row.has_output())?;
    ["call_type", "response", "model_group", "spend"].iter().find_map(|name| row.find(name))?;
    let response = row.get("response").content();
    // A call that the proxy refuses has no type, and one that it passes through may be anything.
    let is_model_call = row.get("call_type").text().is_none_or(|kind| {
        calls_a_model(&kind)
            || !REREADS.iter().any(|verb| kind.contains(verb))
                && captured::wrapped(Json::whole(&response), None).is_some()
    });
    if !is_model_call {
        return Some(vec![Item::Step(Place::default())]);
    }
    let metadata = row.get("metadata").content();
    let failure = failure(row, Json::whole(&metadata));
    let answer = match &failure {
        Some(failure) => failure.answer(refused_text(failure)),
        None => answer(row, response),
    };
    let cost = usage::cost(row.first_of(&["response_cost", "spend"]));
    let answer = answer.map(|answer| Answer { cost: answer.cost.or(cost), ..answer });
    let mut request = Request::default();
    ["messages", "proxy_server_request"]
        .into_iter()
        .for_each(|key| request.add_input(&row.get(key).content()));
    request.add_logged_parameters(&row.get("model_parameters").content());
    let entry = Entry {
        id: logged::name(row.first_of(&["id", "request_id"])),
        model: logged::name(row.get("model")).or_else(|| logged::name(row.get("model_group"))),
        ..Entry::of(line, answer)
    };
    let entry = request.into_entry(entry);
    // A row's id is that of its reply, or one of its own where there was none.
    let own_id = entry.id.as_deref().filter(|_| failure.is_some()).map(ReplyId::of);
    let identity = Identity {
        reply: ReplyId::in_answer(&entry).or(own_id),
        end: row.get("endTime").text().and_then(|end| time::parse(&end).ok()),
        requested_model: logged::name(row.get("model_group")).map(hash),
        failed: failure.is_some(),
        ..Identity::default()
    };
    Some(vec![Item::Call(entry.at(start.text()).ending(identity.end), identity)])
}

pub fn calls_a_model(call_type: &str) -> bool {
    MODEL_CALLS.iter().any(|call| matches!(call_type.strip_suffix(call), Some("" | "a")))
}

fn failure(row: &Members, metadata: Json) -> Option<Failure> {
    let errors = [row.get("error_information"), metadata.get("error_information")];
    let texts = |name: &'static str| errors.into_iter().filter_map(move |error| error.get(name).text());
    (row.get("status").is("failure") || metadata.get("status").is("failure")).then(|| Failure {
        classes: texts("error_class").chain(texts("error_code")).collect(),
        messages: row.get("error_str").text().into_iter().chain(texts("error_message")).collect(),
        stack: None,
    })
}

/// LiteLLM's own check of the schema quotes the answer that it refused.
fn refused_text(failure: &Failure) -> Option<Answer> {
    let (_, rest) = failure.messages.first()?.split_once("returned an invalid response=")?;
    captured::intact(Answer::of(rest.rsplit_once(", for schema=")?.0)).ok()
}

fn answer(row: &Members, response: Vec<u8>) -> Result<Answer, Unusable> {
    if row.get("cache_hit").content().eq_ignore_ascii_case(b"true") {
        return Err(Unusable::unreadable(CACHED));
    }
    if matches!(&response[..], b"" | b"{}" | b"[]" | b"null") {
        return Err(Unusable::unreadable(NOT_STORED));
    }
    let reply = row.get("response");
    if reply.bytes().is_some() {
        return captured::answer(response, None);
    }
    // An object here is the provider's reply, never the model's own JSON.
    let found = captured::wrapped(reply, None).or_else(|| captured::wrapped(reply.first(), None));
    found.unwrap_or_else(|| Err(Unusable::unreadable(alteration(&response).unwrap_or(UNKNOWN))))
}
