//! Projects, which keep teams apart on one server, and what their operator allows them.

use std::{collections::BTreeMap, fmt, iter::Sum, ops::Add, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{DOLLARS, Millis, Plan, cost::is_currency_code, short_hash, text, timestamp};

/// Safe as it is in an address, a header or a shell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String)]
pub struct ProjectName(Arc<str>);

impl ProjectName {
    const DEFAULT: &str = "default";

    pub fn is_default(&self) -> bool {
        self.as_str() == Self::DEFAULT
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Makes a hash this project's own, or undoes that. Those of `default` stay as 0.1.0 stored them.
    pub fn salted(&self, hash: i64) -> i64 {
        if self.is_default() { hash } else { hash ^ short_hash(&[b"project", self.0.as_bytes()]) }
    }

    /// What stands before the path of each of its pages.
    pub fn path(&self) -> String {
        if self.is_default() { String::new() } else { format!("/p/{self}") }
    }
}

impl Default for ProjectName {
    fn default() -> Self {
        Self(Self::DEFAULT.into())
    }
}

impl FromStr for ProjectName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().to_ascii_lowercase();
        let is_plain = name.len() <= 40
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        is_plain
            .then(|| Self(name.into()))
            .ok_or("a project's name has up to 40 letters from a to z, digits, `-` and `_`")
    }
}

impl TryFrom<String> for ProjectName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for ProjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// What the server's workers may do for a project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    /// With no list, any.
    pub endpoints: Option<Vec<String>>,
    pub budget: MonthlyBudget,
}

impl Allowance {
    /// The `endpoints` that an operator means by these words, of which `any` and `none` are no names.
    pub fn listed<'a>(words: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
        let names = words.filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("none"));
        names.map(|name| (!name.eq_ignore_ascii_case("any")).then(|| name.to_owned())).collect()
    }

    pub fn allows_endpoint(&self, name: &str) -> bool {
        self.endpoints.as_ref().is_none_or(|allowed| allowed.iter().any(|own| own == name))
    }

    /// Why the plan may make no call, whatever is left of the budget.
    pub fn objection(&self, plan: &Plan) -> Option<String> {
        if let Some(endpoint) = plan.endpoints.iter().find(|endpoint| !self.allows_endpoint(&endpoint.name)) {
            return Some(format!(
                "may not use the endpoint `{}`. Its endpoints: {}",
                endpoint.name,
                self.shown_endpoints()
            ));
        }
        let currency = self.budget.cost.map(|_| self.budget.currency())?;
        let is_priced =
            |model: &&crate::Model| model.price.as_ref().is_some_and(|price| price.currency() == currency);
        let model = plan.models.iter().find(|model| !is_priced(model))?;
        Some(format!(
            "has a budget in {currency}, so each model needs a `price` in that currency. `{}` has none",
            model.name
        ))
    }

    pub fn shown_endpoints(&self) -> String {
        match self.endpoints.as_deref() {
            None => "any".to_owned(),
            Some([]) => "none".to_owned(),
            Some(names) => names.join(", "),
        }
    }
}

/// For each calendar month, in UTC.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MonthlyBudget {
    pub cost: Option<f64>,
    /// An ISO 4217 code, where it is not US dollars.
    pub currency: Option<String>,
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
}

impl MonthlyBudget {
    pub fn currency(&self) -> &str {
        self.currency.as_deref().unwrap_or(DOLLARS)
    }

    pub fn is_set(&self) -> bool {
        self.cost.is_some() || self.calls.is_some() || self.tokens.is_some()
    }

    /// Refuses a cost or a currency that makes no sense, and says why.
    pub fn check(&self) -> Result<(), &'static str> {
        let is_code = is_currency_code(self.currency());
        match self.cost {
            Some(cost) if !cost.is_finite() || cost < 0.0 => Err("a budget's cost is a number, 0 or more"),
            _ if !is_code => Err("a budget's currency is a code of three capitals, such as EUR"),
            _ => Ok(()),
        }
    }

    pub fn is_exceeded_by(&self, charge: Charge) -> bool {
        self.calls.is_some_and(|limit| charge.calls > limit as f64)
            || self.tokens.is_some_and(|limit| charge.tokens > limit as f64)
            || self.cost.is_some_and(|limit| charge.cost > limit * (1.0 + 1e-9))
    }

    /// Of the part that is most used.
    pub fn share_used(&self, spent: &Spending) -> Option<f64> {
        let charge = spent.charge_in(self.currency());
        let parts = [
            (self.cost, charge.cost),
            (self.calls.map(|calls| calls as f64), charge.calls),
            (self.tokens.map(|tokens| tokens as f64), charge.tokens),
        ];
        let share = |(limit, used): (Option<f64>, f64)| {
            limit.map(|limit| if limit > 0.0 { used / limit } else { 1.0 })
        };
        parts.into_iter().filter_map(share).reduce(f64::max)
    }
}

impl fmt::Display for MonthlyBudget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.cost.map(|cost| text::money(cost, self.currency())),
            self.calls.map(|calls| text::count(calls, "call")),
            self.tokens.map(|tokens| text::count(tokens, "token")),
        ];
        let words = parts.into_iter().flatten().reduce(|all, next| all + ", " + &next);
        formatter.write_str(words.as_deref().unwrap_or("none"))
    }
}

/// What some calls count for against a budget. Where a provider counts no tokens, they are estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    pub calls: f64,
    pub tokens: f64,
    pub cost: f64,
    /// Answers whose cost is not known.
    pub unpriced: f64,
    /// Those of `tokens` that no provider counted.
    pub estimated: f64,
}

impl Charge {
    pub fn times(self, factor: f64) -> Self {
        Self {
            calls: self.calls * factor,
            tokens: self.tokens * factor,
            cost: self.cost * factor,
            unpriced: self.unpriced * factor,
            estimated: self.estimated * factor,
        }
    }
}

impl Add for Charge {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            tokens: self.tokens + other.tokens,
            cost: self.cost + other.cost,
            unpriced: self.unpriced + other.unpriced,
            estimated: self.estimated + other.estimated,
        }
    }
}

impl Sum for Charge {
    fn sum<I: Iterator<Item = Self>>(charges: I) -> Self {
        charges.fold(Self::default(), Add::add)
    }
}

/// What the server's workers spent for a project in a month.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Spending {
    /// Such as `2027-01`.
    pub month: String,
    pub calls: u64,
    pub tokens: u64,
    /// By currency.
    pub costs: BTreeMap<String, f64>,
    /// Answers whose cost is not known, and so is not among `costs`.
    pub unpriced: u64,
    /// Those of `tokens` that no provider counted. `costs` include them.
    pub estimated: u64,
}

impl Spending {
    pub fn month_of(time: Millis) -> String {
        timestamp(time).strftime("%Y-%m").to_string()
    }

    pub fn charge_in(&self, currency: &str) -> Charge {
        let cost = self.costs.get(currency).copied().unwrap_or(0.0);
        Charge { calls: self.calls as f64, tokens: self.tokens as f64, cost, ..Charge::default() }
    }

    pub fn shown_tokens(&self) -> String {
        format!("{}{}", if self.estimated > 0 { "about " } else { "" }, text::thousands(self.tokens))
    }

    pub fn shown_cost(&self) -> String {
        let costs = self.costs.iter().map(|(currency, cost)| text::money(*cost, currency));
        match (costs.reduce(|all, next| all + " and " + &next), self.unpriced) {
            (None, 0) => "nothing".to_owned(),
            (None, _) => "unknown".to_owned(),
            (Some(costs), 0) if self.estimated > 0 => format!("about {costs}"),
            (Some(costs), 0) => costs,
            (Some(costs), _) => format!("at least {costs}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_plain_and_of_one_case() {
        assert_eq!(" Search-2 ".parse::<ProjectName>().unwrap().path(), "/p/search-2");
        assert!(
            ["", "-a", "a/b", "a b", "é", "..", &"a".repeat(41)]
                .iter()
                .all(|name| name.parse::<ProjectName>().is_err())
        );
    }

    #[test]
    fn any_and_none_are_no_endpoints() {
        let listed = |words: &str| Allowance::listed(words.split(','));
        assert_eq!(
            [listed("Any"), listed("none"), listed("lab,")],
            [None, Some(vec![]), Some(vec!["lab".to_owned()])]
        );
    }

    #[test]
    fn the_default_project_keeps_its_hashes() {
        let other: ProjectName = "other".parse().unwrap();
        assert_eq!([ProjectName::default().salted(7), other.salted(other.salted(7))], [7, 7]);
        assert_ne!(other.salted(7), 7);
    }
}
