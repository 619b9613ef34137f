use std::{fs, io::Write, path::Path};

use crate::{
    arguments::Template,
    failure::{Exit, Failure, Result},
    target::shell_word,
    terminal::{self, style},
};

const CAMPAIGN: &str = "probity.yaml";

pub fn init(folder: &Path, template: Template) -> Result {
    let editor_schema = format!("{:#}\n", probity_campaign::editor_schema());
    let (campaign, companion) = match template {
        Template::Tickets => (
            include_str!("../../starter/probity.yaml"),
            ("ticket.schema.json", include_str!("../../starter/ticket.schema.json")),
        ),
        Template::Keywords => (
            include_str!("../../starter/keywords.yaml"),
            ("keywords.jsonl", include_str!("../../starter/keywords.jsonl")),
        ),
    };
    let files = [
        (CAMPAIGN, campaign),
        companion,
        // The campaign's first line names it.
        ("probity.schema.json", &editor_schema),
    ];
    let path_of = |name: &str| if folder == Path::new(".") { name.into() } else { folder.join(name) };
    if let Some(existing) = files.iter().map(|(name, _)| path_of(name)).find(|path| path.exists()) {
        let existing = existing.display();
        return Err(Failure::bad_input(format!(
            "{existing} exists, so nothing was written. Try `probity init NEW_FOLDER`"
        )));
    }
    for (name, text) in files {
        let path = path_of(name);
        let written = fs::create_dir_all(folder).and_then(|()| {
            // A file that a full disk left empty would stand in the way of the next try.
            fs::File::create_new(&path)?
                .write_all(text.as_bytes())
                .inspect_err(|_| drop(fs::remove_file(&path)))
        });
        written.map_err(|error| Failure::bad_input(format!("cannot write {}: {error}", path.display())))?;
        terminal::note(format!("Wrote {}", path.display()));
    }
    let campaign = shell_word(&path_of(CAMPAIGN).to_string_lossy());
    terminal::note(format!(
        "\nChoose a model in it, then:\n  {}",
        style::strong(format!("probity check {campaign}\n  probity run {campaign}"))
    ));
    Ok(Exit::Done)
}
