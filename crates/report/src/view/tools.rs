//! What people are shown of tool use.

use probity_domain::text;

use crate::{Confusion, Row, Share, ToolReport, share};

impl ToolReport {
    pub(crate) fn step_rows(&self) -> Vec<Row<'_, Share>> {
        let steps = [
            ("called a tool", Some(&self.called).filter(|_| !self.is_labelled())),
            ("called when it should", self.called_when_due.as_ref()),
            ("held back when it should", self.held_back.as_ref()),
            ("right tool", self.right_tool.as_ref()),
            ("valid arguments", self.valid_arguments.as_ref()),
            ("right arguments", self.right_arguments.as_ref()),
        ];
        steps.into_iter().filter_map(|(label, share)| Some(row(label.to_owned(), share?))).collect()
    }

    pub(crate) fn confusion_rows(&self) -> Vec<Row<'_, Share>> {
        let name = |tool: &Option<String>| {
            tool.as_deref().map_or("no call".to_owned(), |tool| text::one_line(tool, 64))
        };
        let label = |it: &Confusion| format!("{} in place of {}", name(&it.called), name(&it.expected));
        self.confusions.iter().map(|confusion| row(label(confusion), &confusion.share)).collect()
    }
}

fn row(label: String, item: &Share) -> Row<'_, Share> {
    let rate = share(item.count, item.of, item.lower, item.upper);
    let sentence = format!("{label}: {}, {rate}", text::out_of(item.count, item.of));
    Row { item, rate, detail: label, sentence }
}
