//! The files that variables and messages name. Text takes the place of its name. An image or a PDF becomes an
//! [`Attachment`], and its bytes stay on the disk until they are stored.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use imagesize::ImageType;
use probity_domain::{
    Attachment, FileFormat,
    text::{megabytes, one_line},
};
use serde_json::Value;

use crate::{
    error::{CampaignError, Result, quoted},
    source::{Source, unreadable},
};

/// As much as one message may hold.
const MAX_TEXT_MIB: u64 = 8;
const KINDS: &str = "use UTF-8 text, a PDF, or a PNG, JPEG, GIF or WebP image";

#[derive(Debug, Default)]
pub struct Files {
    /// By hash.
    origins: BTreeMap<String, Origin>,
    /// The names of those that are given only by their hash, as in downloaded cases, and so must be stored already.
    stored: BTreeMap<String, String>,
    /// So that a file which many cases name is read once.
    by_path: HashMap<PathBuf, Attachment>,
    /// Holds those that came in base64.
    decoded: Option<File>,
}

#[derive(Debug)]
enum Origin {
    Path(PathBuf),
    Decoded { start: u64, length: usize },
}

/// Where a relative path may start, first choice first. With none, no path is followed.
pub(crate) type Bases<'a> = &'a [&'a Source];

impl Files {
    pub fn hashes(&self) -> Vec<String> {
        self.origins
            .keys()
            .chain(self.stored.keys().filter(|hash| !self.origins.contains_key(*hash)))
            .cloned()
            .collect()
    }

    pub fn bytes(&self, hash: &str) -> io::Result<Vec<u8>> {
        match (self.origins.get(hash), self.decoded.as_ref()) {
            (Some(Origin::Path(path)), _) => Some(std::fs::read(path)?)
                .filter(|bytes| Attachment::hash_of(bytes) == hash)
                .ok_or_else(|| io::Error::other(format!("{} changed while it was read", path.display()))),
            (Some(Origin::Decoded { start, length }), Some(mut file)) => {
                let mut bytes = vec![0; *length];
                file.seek(SeekFrom::Start(*start))?;
                file.read_exact(&mut bytes).map(|()| bytes)
            }
            _ => Err(io::Error::other(format!(
                "{} is named only by its hash, and is not stored here; run these cases where they were downloaded, or \
                 name the file as `file://PATH`",
                quoted(self.stored.get(hash).map_or(hash, String::as_str))
            ))),
        }
    }

    fn expect_stored(&mut self, value: &Value) {
        self.stored.extend(Attachment::all_in([value]).into_iter().map(|file| (file.hash, file.name)));
    }

    /// Replaces each `{file: PATH}` and `file://PATH` in a variable, at any depth.
    pub(crate) fn read_named(&mut self, value: &mut Value, bases: Bases) -> Result<()> {
        match value {
            _ if let Some(written) = path_in(value) => *value = self.read(written, bases)?,
            _ if value.get(Attachment::KEY).is_some() => self.expect_stored(value),
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.read_named(item, bases))?,
            Value::Object(members) => {
                members.values_mut().try_for_each(|member| self.read_named(member, bases))?
            }
            _ => {}
        }
        Ok(())
    }

    /// The same for the contents of some messages, whose images and PDFs may also be there in base64. A call's
    /// arguments and its result are the tool's own, and may well speak of a `file`.
    pub(crate) fn read_in_messages(&mut self, messages: &mut [Value], bases: Bases) -> Result<()> {
        let spoken =
            messages.iter_mut().filter(|message| message["role"] != "tool" && message["role"] != "function");
        for content in spoken.filter_map(|message| message.get_mut("content")) {
            self.expect_stored(content);
            let parts = if let Value::Array(parts) = content { parts } else { std::slice::from_mut(content) };
            parts.iter_mut().try_for_each(|part| self.read_in_part(part, bases))?;
        }
        Ok(())
    }

    fn read_in_part(&mut self, part: &mut Value, bases: Bases) -> Result<()> {
        let places =
            ["/image_url/url", "/image_url", "/file/file_data", "/file_data", "/source/data", "/source/url"];
        let is_typed = part["type"].is_string() && part["source"]["type"] != "text";
        let place = places.into_iter().find(|place| {
            is_typed && part.pointer(place).is_some_and(|it| it.is_string() || path_in(it).is_some())
        });
        let Some(source) = part.pointer_mut(place.unwrap_or_default()) else { return Ok(()) };
        let is_data = |text: &&str| place.is_some() && !text.contains("://") && !text.contains("{{");
        match path_in(source) {
            Some(written) if !bases.is_empty() => *source = self.read(written, bases)?,
            None if let Some(text) = source.as_str().filter(is_data) => {
                *source = self.decode(text)?.to_value()
            }
            _ => {}
        }
        Ok(())
    }

    fn read(&mut self, written: &str, bases: Bases) -> Result<Value> {
        let paths = bases.iter().map(|base| base.resolve(written));
        let path = paths.clone().find(|path| path.exists()).or(paths.clone().next()).unwrap_or_default();
        self.read_path(path)
    }

    /// What a variable that names this file holds.
    pub(crate) fn read_path(&mut self, path: PathBuf) -> Result<Value> {
        if let Some(known) = self.by_path.get(&path) {
            return Ok(known.to_value());
        }
        let bytes = read_within_limit(&path).map_err(|error| unreadable(&path, &error))?;
        let name = one_line(&path.file_name().unwrap_or_default().to_string_lossy(), 200);
        let Some(file) = attachment(&bytes, &name)? else { return text(&path, &name) };
        self.origins.entry(file.hash.clone()).or_insert_with(|| Origin::Path(path.clone()));
        Ok(self.by_path.entry(path).or_insert(file).to_value())
    }

    fn decode(&mut self, text: &str) -> Result<Attachment> {
        let digits = text.split_once(";base64,").map_or(text, |(_, digits)| digits);
        let digits: Vec<_> =
            digits.bytes().filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace()).collect();
        let refusal = || {
            CampaignError::new(
                "an image or PDF in this message cannot be read",
                "give it whole, in base64, or name it as `file://PATH`",
            )
        };
        let bytes = BASE64_STANDARD_NO_PAD.decode(digits).map_err(|_| refusal())?;
        let file = attachment(&bytes, "attachment")?.ok_or_else(refusal)?;
        if !self.origins.contains_key(&file.hash) {
            let no_room = |error| {
                CampaignError::new(
                    format!("cannot write a temporary file: {error}"),
                    "make room, or set TMPDIR",
                )
            };
            let start = self.keep(&bytes).map_err(no_room)?;
            self.origins.insert(file.hash.clone(), Origin::Decoded { start, length: bytes.len() });
        }
        Ok(file)
    }

    fn keep(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let file = self.decoded.take().map_or_else(tempfile::tempfile, Ok)?;
        let file = self.decoded.insert(file);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| start)
    }
}

/// By its first bytes, whatever its name says.
pub fn format_of(bytes: &[u8]) -> Option<FileFormat> {
    match imagesize::image_type(bytes) {
        _ if bytes.starts_with(b"%PDF-") => Some(FileFormat::Pdf),
        Ok(ImageType::Png) => Some(FileFormat::Png),
        Ok(ImageType::Jpeg) => Some(FileFormat::Jpeg),
        Ok(ImageType::Gif) => Some(FileFormat::Gif),
        Ok(ImageType::Webp) => Some(FileFormat::Webp),
        _ => None,
    }
}

fn path_in(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => text.trim().strip_prefix("file://").filter(|path| !path.contains('\n')),
        Value::Object(members) if members.len() == 1 => members.get("file")?.as_str(),
        _ => None,
    }
}

fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is no plain file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(Attachment::MAX_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
}

fn attachment(bytes: &[u8], name: &str) -> Result<Option<Attachment>> {
    let Some(format) = format_of(bytes) else { return Ok(None) };
    if bytes.len() as u64 > Attachment::MAX_BYTES {
        let message =
            format!("{} is larger than the limit of {}", quoted(name), megabytes(Attachment::MAX_BYTES));
        return Err(CampaignError::new(message, "use a smaller file"));
    }
    let pixels = match imagesize::blob_size(bytes) {
        _ if format == FileFormat::Pdf => 0,
        Ok(size) => size.width.max(size.height) as u64,
        Err(_) => {
            return Err(CampaignError::new(
                format!("the image {} is damaged", quoted(name)),
                "save it again",
            ));
        }
    };
    Ok(Some(Attachment {
        hash: Attachment::hash_of(bytes),
        format,
        bytes: bytes.len() as u64,
        pixels,
        name: name.to_owned(),
    }))
}

fn text(path: &Path, name: &str) -> Result<Value> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    // Such as the pointer that Git LFS leaves in a file's place.
    if ending == "jpg" || ending.parse::<FileFormat>().is_ok() {
        let message = format!("{} is not what its name says", quoted(name));
        return Err(CampaignError::new(message, format!("check that it was copied whole; {KINDS}")));
    }
    match Source::read(path, MAX_TEXT_MIB) {
        Ok(source) => Ok(source.text.as_str().into()),
        Err(error) if error.excerpt.is_some() => {
            Err(CampaignError::new(format!("{} is of a kind that cannot be sent", quoted(name)), KINDS))
        }
        Err(error) => Err(error),
    }
}
