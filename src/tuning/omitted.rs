//! Keeping the settings that a tuning file leaves out.

use ron::Value;

use super::Tuning;

/// Which settings a tuning file left out. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Omitted {
    /// The whole file, if the tuning came from one.
    pub(super) file: Option<Value>,
}

impl Omitted {
    fn contains(&self, section: &str, field: &str) -> bool {
        fn child<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
            let Value::Map(fields) = value else {
                return None;
            };
            fields.get(&Value::String(name.into()))
        }
        let find = |file| child(child(file, section)?, field);
        self.file.as_ref().is_some_and(|file| find(file).is_none())
    }
}

impl Tuning {
    /// These settings, with those of `present` for whatever their file did not or could not hold.
    pub(crate) fn completed_by(&self, present: &Self) -> Self {
        let (mut whole, default) = (self.clone(), Self::default());
        // A setting that the game has written since loading the file is no longer left out.
        macro_rules! keep {
            ($section:ident: $($field:ident),+) => {$(
                if self.omitted.contains(stringify!($section), stringify!($field))
                    && self.$section.$field == default.$section.$field
                {
                    whole.$section.$field.clone_from(&present.$section.$field);
                }
            )+};
        }
        keep!(search: algorithm, heuristic, weight, pruning);
        keep!(movement: diagonals, diagonal_cost);
        keep!(landmarks: count, max_bytes, min_tiles);
        keep!(cache: max_bytes);
        keep!(budget: nodes_per_tick);
        if self.search.heuristic.is_lost() {
            whole.search.heuristic = present.search.heuristic.clone();
        }
        whole.omitted = Omitted::default();
        whole
    }
}
