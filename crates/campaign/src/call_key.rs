//! How the keys of a label about tool calls may be spelt.

use probity_domain::ExpectedCall;

use crate::values::fold;

pub(crate) const ARGUMENTS: &str = "arguments";

/// The key that a name stands for, such as `arguments.amount` for `Args.amount`.
pub(crate) fn call_key(written: &str) -> Option<String> {
    let (first, rest) = written.split_at(written.find('.').unwrap_or(written.len()));
    let key = match (fold(first).as_str(), rest) {
        ("tool" | "toolname", "") => "tool",
        ("calls" | "toolcalls" | "tools", "") => ExpectedCall::KEY,
        ("arguments" | "args" | "toolarguments" | "toolargs", _) => ARGUMENTS,
        _ => return None,
    };
    Some(format!("{key}{rest}"))
}
