//! One case: its input, its label beside each cell's answer, and its results over runs.

use leptos::prelude::*;
use probity_domain::{Attachment, PromptVersion, text};
use probity_report::{CaseAnswer, CaseDetail, CaseQuery, FieldRow, Selection, TrialDetail, TrialQuery};

use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        answer::{self, Window},
        conversation::{conversation, file},
        downloads,
        frame::heading,
        grid::tile,
        run_frame::{RunFrame, Tab},
        table,
    },
};

pub fn case_page(detail: &CaseDetail, viewer: &Viewer) -> Page {
    let (run, id, case) = (RunFrame::with_cases(&detail.run), detail.run.run, &detail.asked.trial.case);
    let title = format!("Case {}", text::one_line(case, 200));
    let all = TrialQuery { case: Some(case.clone()), outcome: Some(Selection::All), ..TrialQuery::default() };
    let own = CaseQuery { id: vec![case.clone()], ..CaseQuery::default() };
    let actions = view! {
        <a class="button" href=links::trials(id, &all)>"All its answers"</a>
        {downloads(vec![("This case, as a case file", links::with_query(&links::case_file(id), &own))])}
    };
    let passing = detail.answers.iter().filter(|answer| answer.result.passed == answer.result.trials).count();
    let mut about =
        format!("It passed every time in {passing} of {}.", text::count(detail.answers.len() as u64, "cell"));
    about.extend(
        (detail.more_cells > 0)
            .then(|| format!(" These are the run’s best; {} more measured it.", detail.more_cells)),
    );
    let body = view! {
        {heading(run.trail_through(Tab::Cases), title.clone(), about, actions)}
        <div class="case-page">
            <section class="card" id="input"><h2>"Input"</h2> {input(&detail.asked)}</section>
            <section class="card" id="side-by-side">
                <header><h2>"Field by field"</h2> <p class="muted">"Each cell’s first failed answer or, with none, its first."</p></header>
                {side_by_side(detail)}
            </section>
        </div>
        {history(detail, viewer)}
        <h2 class="section">"The answers as they came"</h2>
        <div class="columns">{detail.answers.iter().map(raw_answer).collect_view()}</div>
    };
    run.frame(&title).around(body.rendered())
}

fn input(asked: &TrialDetail) -> Html {
    let variables = asked.variables.as_object().into_iter().flatten();
    let is_request = asked.request.is_some()
        && asked
            .variables
            .as_object()
            .is_none_or(|all| all.is_empty() || all.contains_key(PromptVersion::MESSAGES));
    let variables =
        variables.filter(|(name, _)| !is_request || *name != PromptVersion::MESSAGES).map(|(name, value)| {
            let shown = match (Attachment::of(value), value.as_str()) {
                (Some(attached), _) => file(&attached),
                (None, Some(text)) => answer::plain(text),
                (None, None) => answer::plain(&format!("{value:#}")),
            };
            view! { <div class="turn"><h3 class="label">{text::one_line(name, 80)}</h3> {shown}</div> }
        });
    let request = asked.request.as_ref().map(|request| match is_request {
        true => conversation(request),
        false => view! { <details><summary>"The whole request"</summary> {conversation(request)}</details> }
            .rendered(),
    });
    let nothing = (request.is_none() && asked.variables.as_object().is_none_or(|all| all.is_empty()))
        .then(|| view! { <p class="muted">"No input is stored with this answer."</p> });
    (variables.collect_view(), request, nothing).rendered()
}

fn side_by_side(detail: &CaseDetail) -> Html {
    let has_label = !detail.label.is_empty();
    let value = |text: &Option<String>| {
        text.as_ref().map_or_else(
            || view! { <span class="muted">"–"</span> }.rendered(),
            |text| view! { <code>{text.clone()}</code> }.rendered(),
        )
    };
    let field = |field: FieldRow| {
        let values = field.values.iter().map(|(text, is_wrong)| {
            view! { <td class=is_wrong.then_some("wrong")>{is_wrong.then(|| view! { <span class="unseen">"Wrong: "</span> })} {value(text)}</td> }
        });
        let path = if field.path.is_empty() { "the answer".to_owned() } else { field.path.clone() };
        view! { <tr><th scope="row">{path}</th> {has_label.then(|| view! { <td class="expected">{value(&field.label)}</td> })} {values.collect_view()}</tr> }.rendered()
    };
    let row = |title: &'static str, of: &dyn Fn(&CaseAnswer) -> Html| {
        let values = detail.answers.iter().map(|answer| view! { <td>{of(answer)}</td> });
        view! { <tr><th scope="row" class="muted">{title}</th> {has_label.then(|| view! { <td class="expected"></td> })} {values.collect_view()}</tr> }.rendered()
    };
    let has_faults = detail.answers.iter().any(|answer| !answer.trial.failures.is_empty());
    let rows = [row("Passed", &|answer| tile(Some(&answer.result)))]
        .into_iter()
        .chain(detail.fields().into_iter().map(field));
    let rows = rows.chain(has_faults.then(|| row("Faults", &|own| answer::messages(&own.trial, 3))));
    let titles = detail.answers.iter().map(|answer| answer.title.as_str());
    let headings = Vec::from_iter(["Field"].into_iter().chain(has_label.then_some("Label")).chain(titles));
    view! { <div class="listing side-by-side">{table("The label and each answer", &headings, rows.collect())}</div> }.rendered()
}

fn history(detail: &CaseDetail, viewer: &Viewer) -> Option<Html> {
    let headings = detail.history.iter().rev().map(|run| {
        let current = (run.run == detail.run.run).then_some("true");
        view! { <th scope="col"><a href=links::case(run.run, &run.id) aria-current=current title=viewer.time(run.time)>{viewer.format(run.time, "%-d %b")} <span class="rate">{viewer.format(run.time, "%H:%M")}</span></a></th> }
    });
    let rows = detail.answers.iter().enumerate().map(|(position, answer)| {
        let squares =
            detail.history.iter().rev().map(|run| view! { <td>{tile(run.squares[position].as_ref())}</td> });
        view! { <tr><th scope="row">{answer.title.clone()}</th> {squares.collect_view()}</tr> }
    });
    detail.history.iter().any(|run| run.run != detail.run.run).then(|| {
        view! {
            <section class="card" id="history">
                <header><h2>"Over runs"</h2> <p class="muted">"The same input in the campaign’s latest probes, newest first."</p></header>
                <div class="scroll tiles" role="region" tabindex="0" aria-label="Results by run">
                    <table><thead><tr><th scope="col">"Cell"</th> {headings.collect_view()}</tr></thead> <tbody>{rows.collect_view()}</tbody></table>
                </div>
            </section>
        }
        .rendered()
    })
}

fn raw_answer(own: &CaseAnswer) -> Html {
    let trial = &own.trial;
    view! {
        <section class="card">
            <header class="split"><h3>{own.title.clone()} {answer::form(trial).map(|form| view! { <span class="tag">{form}</span> })}</h3> <a href=format!("/runs/{}/trials/{}", trial.run, trial.trial)>{format!("Trial {}", trial.trial)}</a></header>
            {answer::marked(trial, Window::EXAMPLE)}
        </section>
    }
    .rendered()
}
