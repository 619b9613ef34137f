//! A replay's candidates against production.

use leptos::prelude::*;
use probity_report::{AgreementView, CandidateView, Report};

use super::{Medium, records, table};
use crate::html::{Html, Rendered};

const SHOWN_FIELDS: usize = 50;

pub fn against_production(report: &Report, medium: Medium) -> Html {
    let field = |field: &AgreementView| {
        let example =
            field.example_trial.map(|trial| medium.example(report, trial, format!("Trial {trial}")));
        [
            view! { <code>{field.path.clone()}</code> }.rendered(),
            field.same.clone().rendered(),
            field.remark.clone().rendered(),
            example.rendered(),
        ]
    };
    let card = |shown: CandidateView| {
        let rows = shown.rows.into_iter().skip(1).map(|[label, old, new]| {
            view! { <tr><th scope="row">{label}</th> <td class="number">{old}</td> <td class="number">{new}</td></tr> }.rendered()
        });
        let fields = Vec::from_iter(shown.fields.iter().take(SHOWN_FIELDS).map(field));
        view! {
            <section class="card">
                <h2>"Against production"</h2>
                <p class="lead">{shown.sentence}</p>
                <p class="muted">{shown.origin}</p>
                {table("Production and the candidate", &["Measure", "#Production", "#Candidate"], rows.collect())}
                <p>{shown.agreement}</p>
                {(!fields.is_empty()).then(|| records("Agreement by field", ["Field", "#Agree", "Nulls", "Where they differ"], fields))}
            </section>
        }
    };
    report.candidate_views().into_iter().map(card).collect_view().rendered()
}
