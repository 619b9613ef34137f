//! Which cell of a run to use: of those that are shown to be good enough, the cheapest.

use probity_domain::{RunKind, Status, Verdict, text};

use crate::{CellReport, Price, Report};

/// A run's cells by what they cost or how long they take.
pub struct TradeOff<'a> {
    pub price: Price,
    /// Best lower bound first. Cells whose price is not known are left out.
    pub offers: Vec<Offer<'a>>,
    /// The cheapest, or fastest, of those that are good enough.
    pub choice: Option<u32>,
    pub recommendation: String,
}

pub struct Offer<'a> {
    pub cell: &'a CellReport,
    pub amount: f64,
    /// No other cell has both as high a lower bound and as low a price.
    pub is_on_frontier: bool,
    /// Why it will not do, where its lower bound is high enough.
    pub objection: Option<String>,
}

impl Price {
    /// For 1,000 passed answers, or the median in milliseconds.
    fn of(self, cell: &CellReport) -> Option<f64> {
        match self {
            Self::Cost => cell.cost_per_pass.map(|cost| cost * 1e3),
            Self::Latency => cell.latency_ms.map(|latency| latency.p50.into()),
        }
    }
}

impl Report {
    /// Those that two cells or more have, where its cells are rivals.
    pub fn prices(&self) -> Vec<Price> {
        let is_known = |price: &Price| self.offered(*price).nth(1).is_some();
        Price::ALL.iter().copied().filter(|_| self.has_rivals()).filter(is_known).collect()
    }

    /// The cells of a search's step, of a keyword table or of production are no choice of models.
    pub fn has_rivals(&self) -> bool {
        let is_other = self.kind.is_day()
            || matches!(self.kind, RunKind::Canary | RunKind::Improve)
            || self.keywords.is_some();
        !is_other && self.cells.iter().filter(|cell| cell.counts.is_evidence()).nth(1).is_some()
    }

    pub fn trade_off(&self, price: Price) -> TradeOff<'_> {
        let all = Vec::from_iter(self.offered(price));
        let is_beaten = |(cell, amount): (&CellReport, f64)| {
            all.iter().any(|(other, theirs)| {
                other.lower >= cell.lower
                    && *theirs <= amount
                    && (other.lower > cell.lower || *theirs < amount)
            })
        };
        let offers = all.iter().map(|&(cell, amount)| Offer {
            cell,
            amount,
            is_on_frontier: !is_beaten((cell, amount)),
            objection: self.objection(cell),
        });
        let choice = self.choice(price);
        TradeOff {
            price,
            offers: offers.collect(),
            choice: choice.map(|(cell, _)| cell.cell),
            recommendation: self.recommendation(price, choice),
        }
    }

    /// The recommendation, where the cells are rivals and one of them will do.
    pub fn cell_to_use(&self) -> Option<String> {
        let price = self.prices().first().copied().unwrap_or(Price::Cost);
        let has_one = self.has_rivals() && self.cells.iter().any(|cell| self.will_do(cell));
        has_one.then(|| self.recommendation(price, self.choice(price)))
    }

    pub fn shown_price(&self, price: Price, cell: &CellReport, amount: f64) -> String {
        match price {
            Price::Cost => self.shown_cost(cell, amount),
            Price::Latency => text::duration(amount as u64),
        }
    }

    fn offered(&self, price: Price) -> impl Iterator<Item = (&CellReport, f64)> {
        self.cells
            .iter()
            .filter(|cell| cell.counts.is_evidence())
            .filter_map(move |cell| Some((cell, price.of(cell)?)))
    }

    /// It meets `require` or, with none, is ready to ship.
    fn will_do(&self, cell: &CellReport) -> bool {
        match self.require {
            Some(_) => cell.meets_require == Some(true),
            None => cell.standing() == Some(Verdict::Ship),
        }
    }

    fn objection(&self, cell: &CellReport) -> Option<String> {
        let looks_good = cell.lower >= self.require.unwrap_or(Verdict::Ship.floor());
        (looks_good && !self.will_do(cell)).then(|| match cell.partial_miss(self.require) {
            _ if !cell.whole => "incomplete".to_owned(),
            Some(miss) => format!("misses {miss}"),
            None => "unproven".to_owned(),
        })
    }

    /// Of the cells that would do, those that may be cheaper than the choice for all that is known.
    pub(crate) fn unpriced_note(&self, price: Price) -> Option<String> {
        let unknown = self.cells.iter().filter(|cell| self.will_do(cell) && price.of(cell).is_none()).count();
        (unknown > 0 && self.choice(price).is_some()).then(|| format!(" ({unknown} with no known {price})"))
    }

    pub(crate) fn choice(&self, price: Price) -> Option<(&CellReport, f64)> {
        self.offered(price)
            .filter(|(cell, _)| self.will_do(cell))
            .min_by(|left, right| left.1.total_cmp(&right.1))
    }

    fn recommendation(&self, price: Price, choice: Option<(&CellReport, f64)>) -> String {
        let bar = self.require.map_or("ready to ship".to_owned(), |require| {
            format!("shown to meet the required {}", self.requirement(require))
        });
        let good = Vec::from_iter(self.cells.iter().filter(|cell| self.will_do(cell)));
        let Some(cell) = choice.map(|(cell, _)| cell).or(good.first().copied()) else {
            let Some(best) = self.cells.iter().find(|cell| cell.counts.is_evidence()) else {
                return String::new();
            };
            let yet = if self.status == Status::Running { " yet" } else { "" };
            let holder = match self
                .cells
                .iter()
                .filter(|cell| cell.counts.is_evidence() && cell.lower == best.lower)
                .count()
            {
                1 => self.title_of(best),
                tied => format!("{tied} cells"),
            };
            return format!(
                "No cell is {bar}{yet}; the highest lower bound is {}, of {holder}.",
                self.shown(best.lower)
            );
        };
        let known = good.iter().filter(|cell| price.of(cell).is_some()).count();
        let among = match (good.len(), price) {
            (1, _) => format!("the only cell that is {bar}"),
            (all, _) if known == 0 => format!("the best of the {all} cells that are {bar}"),
            (all, Price::Cost) => format!("the cheapest of the {all} cells that are {bar}"),
            (all, Price::Latency) => format!("the fastest of the {all} cells that are {bar}"),
        };
        let paid = choice.map(|(_, amount)| match price {
            Price::Cost => format!(", at {} for 1,000 passed answers", self.shown_price(price, cell, amount)),
            Price::Latency => format!(", at a median of {}", self.shown_price(price, cell, amount)),
        });
        let weakness = cell.weakness().map(|weakness| format!(", but it is {weakness}"));
        let lead = if self.status != Status::Complete { "So far, use" } else { "Use" };
        format!(
            "{lead} {}: it is {among}{}.",
            self.title_of(cell),
            [self.unpriced_note(price), paid, weakness].into_iter().flatten().collect::<String>()
        )
    }
}
