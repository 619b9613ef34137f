//! Sums up production calls for alerts, in blocks that keep their order within an hour.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use probity_domain::{
    Answer, Block, Counts, Digest, DigestCell, Feed, HOUR_MS, Keep, Millis, Outcome, RunCell, RunId, Shape,
    Sign, Tally, TrialResult, text,
};

const SMALLEST_BLOCK: usize = 25;
const MAX_BLOCKS_AN_HOUR: usize = 8;
/// Answers with keys that are data have no end of signs.
const MAX_SIGNS: usize = 2_000;
const MAX_SHAPE_PATHS: usize = 100;
const MAX_NAME_CHARS: usize = 120;

pub struct Digester {
    digest: Digest,
    positions: HashMap<Sign, usize>,
    /// By cell and hour: one for each call or, where calls have no time, one for all.
    blocks: BTreeMap<(u32, i64), Vec<Block>>,
}

impl Digester {
    pub fn of_day(feed: &Feed, run: RunId) -> Self {
        let digest = Digest {
            run,
            is_timed: true,
            // Masked keys make other shapes, so a change to or from `keep: counts` starts new series.
            feed: feed.key() ^ i64::from(feed.keep == Some(Keep::Counts)),
            schema: feed.plan.schemas[0].name.clone(),
            arrived: 0,
            cells: BTreeMap::new(),
            signs: Vec::new(),
            blocks: Vec::new(),
        };
        Self { digest, positions: HashMap::new(), blocks: BTreeMap::new() }
    }

    /// For an audit's lines that have no time.
    pub fn of_audit(feed: &Feed, run: RunId) -> Self {
        let mut digester = Self::of_day(feed, run);
        digester.digest.is_timed = false;
        digester
    }

    pub fn add(&mut self, cell: &RunCell, time: Millis, answer: Option<&Answer>, result: &TrialResult) {
        let names = || DigestCell {
            model: cell.label.model.clone(),
            requested_model: None,
            prompt: cell.label.prompt.clone(),
        };
        self.digest.cells.entry(cell.index).or_insert_with(names);
        let mut counts = Counts::default();
        counts.add(result.outcome());
        let signs = signs(&cell.label.model, answer, result).into_iter();
        let signs = signs.filter_map(|sign| Some((self.position_of(sign)?, 1))).collect();
        let call =
            Block { cell: cell.index, first: time, last: time, calls: 1, sample: counts.sample(), signs };
        let blocks = self.blocks.entry((cell.index, time.div_euclid(HOUR_MS))).or_default();
        match blocks.last_mut().filter(|_| !self.digest.is_timed) {
            Some(all) => extend(all, &call),
            None => blocks.push(call),
        }
    }

    /// For a cell that has had a call.
    pub fn note_request(&mut self, cell: u32, model: Option<&str>) {
        if let Some(cell) = self.digest.cells.get_mut(&cell).filter(|cell| cell.requested_model.is_none()) {
            cell.requested_model = model.map(|model| text::one_line(model, MAX_NAME_CHARS));
        }
    }

    fn position_of(&mut self, sign: Sign) -> Option<usize> {
        let known = self.positions.get(&sign).copied();
        if known.is_some() || self.digest.signs.len() == MAX_SIGNS {
            return known;
        }
        self.positions.insert(sign.clone(), self.digest.signs.len());
        self.digest.signs.push(sign);
        Some(self.digest.signs.len() - 1)
    }

    pub fn finish(mut self) -> Digest {
        for mut calls in self.blocks.into_values() {
            calls.sort_by_key(|call| call.first);
            for calls in calls.chunks(SMALLEST_BLOCK.max(calls.len().div_ceil(MAX_BLOCKS_AN_HOUR))) {
                let mut block = calls[0].clone();
                calls[1..].iter().for_each(|call| extend(&mut block, call));
                self.digest.blocks.push(block);
            }
        }
        self.digest
    }
}

fn extend(block: &mut Block, later: &Block) {
    block.last = later.last;
    block.calls += later.calls;
    block.sample = block.sample + later.sample;
    later.signs.iter().for_each(|(sign, count)| *block.signs.entry(*sign).or_default() += count);
}

fn signs(model: &str, answer: Option<&Answer>, result: &TrialResult) -> Vec<Sign> {
    let (Some(answer), TrialResult::Measured(grade)) = (answer, result) else { return Vec::new() };
    let name = |name: &str| text::one_line(name, MAX_NAME_CHARS);
    let mut signs =
        vec![Sign::Version(answer.served_model.as_deref().map_or_else(|| model.to_owned(), name))];
    signs.extend(answer.fingerprint.as_deref().map(name).map(Sign::Fingerprint));
    for (tally, _) in result.reasons() {
        if let Tally::Failure { gate, reason, path } = tally {
            signs.push(Sign::Failure { gate, reason, path: name(&path) });
        }
    }
    if let Some(observation) = grade.observation.as_ref().filter(|_| result.outcome() == Outcome::Passed) {
        let described = observation.nulls.iter().filter(|path| !observation.shape.extra.contains(path));
        signs.extend(described.map(|path| Sign::Null(name(path))));
        // Calls of different tools differ in shape by design.
        signs.extend(grade.tool_use.is_none().then(|| Sign::Shape(outline(&observation.shape))));
    }
    signs
}

fn outline(shape: &Shape) -> Shape {
    let keys = BTreeSet::from_iter(shape.paths.iter().filter_map(|path| path.split(['.', '[']).next()));
    let name = |path: &str| text::one_line(path, MAX_NAME_CHARS);
    Shape {
        paths: keys.into_iter().take(MAX_SHAPE_PATHS).map(name).collect(),
        extra: shape.extra.iter().take(MAX_SHAPE_PATHS).map(|path| name(path)).collect(),
        ..Shape::default()
    }
}
