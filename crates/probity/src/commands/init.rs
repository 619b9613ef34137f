use std::{fs, io::Write, path::Path};

use super::database::shell_word;
use crate::{
    failure::{Exit, Failure, Result},
    terminal::{self, style},
};

const FILES: [(&str, &str); 2] = [
    ("probity.yaml", include_str!("../../starter/probity.yaml")),
    ("ticket.schema.json", include_str!("../../starter/ticket.schema.json")),
];

pub fn init(folder: &Path) -> Result {
    let path_of = |name: &str| if folder == Path::new(".") { name.into() } else { folder.join(name) };
    if let Some(existing) = FILES.iter().map(|(name, _)| path_of(name)).find(|path| path.exists()) {
        let existing = existing.display();
        return Err(Failure::bad_input(format!(
            "{existing} exists, so nothing was written. Try `probity init NEW_FOLDER`"
        )));
    }
    for (name, text) in FILES {
        let path = path_of(name);
        let written =
            fs::create_dir_all(folder).and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()));
        written.map_err(|error| Failure::bad_input(format!("cannot write {}: {error}", path.display())))?;
        terminal::note(format!("Wrote {}", path.display()));
    }
    let campaign = shell_word(&path_of(FILES[0].0).to_string_lossy());
    terminal::note(format!(
        "\nChoose a model in it, then:\n  {}",
        style::strong(format!("probity check {campaign}\n  probity run {campaign}"))
    ));
    Ok(Exit::Done)
}
