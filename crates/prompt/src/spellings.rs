use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use minijinja::{State, Value, value::Object};

/// No template can spell this name.
pub(crate) const SPELLINGS: &str = "<spellings>";

/// How the user wrote the decimals that one rendering has read.
///
/// Comparisons and arithmetic need a native float, which has no room for the text `310.50`. So reading
/// a decimal notes its spelling here, and printing a float looks it up. Of two spellings of one
/// number, the one read last applies.
#[derive(Debug, Default)]
pub(crate) struct Spellings(Mutex<HashMap<u64, Arc<str>>>);

impl Object for Spellings {}

impl Spellings {
    pub(crate) fn of(state: &State) -> Arc<Self> {
        state.lookup(SPELLINGS).and_then(|value| value.downcast_object()).unwrap_or_default()
    }

    pub(crate) fn find(&self, number: &Value) -> Option<Arc<str>> {
        let float = f64::try_from(number.clone()).ok().filter(|_| !number.is_integer())?;
        self.0.lock().ok()?.get(&float.to_bits()).cloned()
    }

    pub(crate) fn note(&self, float: f64, written: &Arc<str>) {
        if let Ok(mut spellings) = self.0.lock() {
            spellings.insert(float.to_bits(), written.clone());
        }
    }
}
