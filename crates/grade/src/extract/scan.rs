//! One pass over mixed text that finds the outermost spans that parse.

use super::{
    blank::skip_blank,
    bracket,
    fence::{Fence, Run},
};
use crate::{
    contract::Root,
    parser::{SyntaxError, parse},
};

#[derive(Default)]
pub struct Findings {
    pub candidates: Vec<Candidate>,
    /// The length and the error of the likeliest attempt at an answer among the spans that do not parse.
    pub longest_broken: Option<(usize, SyntaxError)>,
    /// A span past the nesting limit may be valid, so no other can be called the only one.
    pub too_deep: Option<SyntaxError>,
}

/// Holds no value, so that a text of many small spans takes little memory.
pub struct Candidate {
    pub start: usize,
    pub fenced: bool,
}

pub fn scan(text: &[u8], start: usize, root: Root) -> Findings {
    let mut scanner = Scanner {
        text,
        root,
        fence: None,
        braces: Openers::default(),
        squares: Openers::default(),
        findings: Findings::default(),
    };
    let mut at = start;
    while at < text.len() {
        at = scanner.step(at);
    }
    scanner.findings
}

struct Scanner<'a> {
    text: &'a [u8],
    root: Root,
    fence: Option<Fence>,
    braces: Openers,
    squares: Openers,
    findings: Findings,
}

/// The openers of one kind that a closer may yet pair with.
#[derive(Default)]
struct Openers {
    in_prose: Vec<usize>,
    /// Broken JSON can seem to end early. A closer that is left over shows that it went on.
    last_broken: Option<usize>,
}

impl Scanner<'_> {
    /// Deals with what starts at this position, and returns the position after it.
    fn step(&mut self, at: usize) -> usize {
        if let Some(run) = Run::at(self.text, at) {
            return self.fence_mark(run);
        }
        match self.text[at] {
            b'{' | b'[' | b'}' | b']' if bracket::is_quoted(self.text, at) => {}
            b'{' | b'[' => return self.opener(at),
            b'}' | b']' if !bracket::is_emoticon(self.text, at) => self.closer(at),
            b'\n' => self.fence.iter_mut().for_each(|fence| fence.inline = false),
            _ => {}
        }
        at + 1
    }

    fn fence_mark(&mut self, run: Run) -> usize {
        match self.fence {
            Some(fence) if run.closes(fence, self.text) => self.set_fence(None),
            Some(_) => {}
            None => {
                if let Some(fence) = run.opens(self.text) {
                    self.set_fence(Some(fence));
                    // What looks like a label may be the value, as in ```true```.
                    let starts = [run.label_end(self.text), run.end];
                    return starts.into_iter().find_map(|at| self.whole_fence(at, fence)).unwrap_or(run.end);
                }
            }
        }
        run.end
    }

    fn set_fence(&mut self, fence: Option<Fence>) {
        self.fence = fence;
        self.braces.in_prose.clear();
        self.squares.in_prose.clear();
    }

    /// A value that fills its fence is not taken for a citation such as `[1]`, and needs no brackets where the schema allows a scalar.
    fn whole_fence(&mut self, content: usize, fence: Fence) -> Option<usize> {
        let start = skip_blank(self.text, content);
        if !self.root.scalars && self.text.get(start) != Some(&b'[') {
            return None;
        }
        let after = skip_blank(self.text, parse(self.text, start).ok()?.end);
        let end = match Run::at(self.text, after) {
            Some(run) if run.matches(fence) => run.end,
            None if after == self.text.len() => after,
            _ => return None,
        };
        self.findings.candidates.push(Candidate { start, fenced: true });
        self.fence = None;
        Some(end)
    }

    fn opener(&mut self, start: usize) -> usize {
        match parse(self.text, start) {
            Ok(parsed) => {
                if !bracket::is_markup(self.text, start, &parsed, self.root) {
                    self.findings.candidates.push(Candidate { start, fenced: self.fence.is_some() });
                }
                parsed.end
            }
            Err(error) if bracket::begins_json(self.text, start) => self.broken(start, error),
            Err(_) => {
                if !bracket::is_emoticon(self.text, start) {
                    self.openers(start).in_prose.push(start);
                }
                start + 1
            }
        }
    }

    fn broken(&mut self, start: usize, error: SyntaxError) -> usize {
        let end = bracket::broken_end(self.text, start, self.fence);
        self.openers(start).last_broken = Some(start);
        if matches!(error, SyntaxError::TooDeep { .. }) {
            self.findings.too_deep.get_or_insert(error);
        }
        // `[Smith, 2020]` is no attempt at an object.
        let is_attempt = self.root.arrays || self.text[start..end].contains(&b'{');
        if is_attempt && self.findings.longest_broken.is_none_or(|(length, _)| end - start > length) {
            self.findings.longest_broken = Some((end - start, error));
        }
        end
    }

    /// Whatever this closer encloses was not outermost after all.
    fn closer(&mut self, at: usize) {
        let openers = self.openers(at);
        let Some(opener) = openers.in_prose.pop().or(openers.last_broken) else { return };
        let outside = self.findings.candidates.partition_point(|found| found.start < opener);
        self.findings.candidates.truncate(outside);
    }

    fn openers(&mut self, bracket: usize) -> &mut Openers {
        if matches!(self.text[bracket], b'{' | b'}') { &mut self.braces } else { &mut self.squares }
    }
}
