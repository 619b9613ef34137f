//! When a server probes an applied campaign: `schedule`, `timezone` and `watch`.

use std::time::Duration;

use probity_domain::Schedule;

use crate::{
    document::Cursor,
    error::{Result, quoted},
    file::CampaignFile,
    values,
};

const SCHEDULE_HELP: &str =
    "write minute, hour, day, month and weekday, as in \"0 6 * * *\", or an interval such as `6h`";

pub(crate) fn schedule(file: &CampaignFile, root: Cursor) -> Result<Option<Schedule>> {
    let is_cron = |text: &&str| text.starts_with('@') || text.contains('*') || is_five_numbers(text);
    let Some(expression) = file.schedule.as_deref().map(str::trim).filter(is_cron) else {
        if file.timezone.is_some() {
            let help = "remove it, or add a cron schedule such as `schedule: \"0 6 * * *\"`";
            return Err(root.near("timezone").error("`timezone` belongs to a cron `schedule`", help));
        }
        let every = file.schedule.as_deref().map(|text| text.trim().trim_start_matches("every "));
        let unusable = |_| {
            root.near("schedule")
                .error("`schedule` is neither cron nor an interval of 1s at least", SCHEDULE_HELP)
        };
        return Ok(interval(every, "schedule", root).map_err(unusable)?.map(Schedule::Every));
    };
    let fields = expression.split_whitespace().count();
    if fields > 5 {
        let fault = format!(
            "`schedule` has {fields} fields, and tools differ on whether a sixth is the second or the year"
        );
        return Err(root.near("schedule").error(fault, SCHEDULE_HELP));
    }
    let timezone = file.timezone.as_deref().map_or("UTC", str::trim);
    if jiff::tz::TimeZone::get(timezone).is_err() {
        let fault = format!("there is no time zone {}", quoted(timezone));
        return Err(root.near("timezone").error(fault, "name it as in `Europe/Berlin` or `UTC`"));
    }
    let cron = Schedule::Cron { expression: expression.to_owned(), timezone: timezone.to_owned() };

    match cron.next(0, jiff::Timestamp::now().as_millisecond()) {
        Ok(_) => Ok(Some(cron)),
        Err(fault) => {
            Err(root.near("schedule").error(format!("`schedule` cannot be used: {fault}"), SCHEDULE_HELP))
        }
    }
}

fn is_five_numbers(text: &str) -> bool {
    text.split_whitespace().count() >= 5
        && text.split_whitespace().take(2).all(|field| !field.contains(char::is_alphabetic))
}

pub(crate) fn interval(text: Option<&str>, key: &str, root: Cursor) -> Result<Option<Duration>> {
    match values::duration(text, key, root)? {
        Some(period) if period < Schedule::SHORTEST => Err(root
            .near(key)
            .error(format!("`{key}` must be 1s at least"), "write an interval such as `15m` or `6h`")),
        period => Ok(period),
    }
}
