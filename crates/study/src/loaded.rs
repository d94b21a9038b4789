//! Networks that a model keeps loaded between screenings, as a server's does all day.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::error::Result;

/// It never decides a result, so all are equal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Loaded(Arc<Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>>);

impl PartialEq for Loaded {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Loaded {
    /// `key` names all that decides what `load` gives.
    #[cfg_attr(not(feature = "neural"), expect(dead_code, reason = "there are no networks"))]
    pub fn get_or<T: Any + Send + Sync>(
        &self,
        key: String,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let all = || self.0.lock().expect("nothing panics while it is held");
        if let Some(kept) = all().get(&key).and_then(|kept| kept.clone().downcast().ok()) {
            return Ok(kept);
        }
        // The lock is not held here: a thread that waits for its loading may take up another screening.
        let new = Arc::new(load()?);
        all().insert(key, new.clone());
        Ok(new)
    }
}

#[cfg(all(test, feature = "neural"))]
mod tests {
    use super::*;
    use crate::StudyError;

    #[test]
    fn each_key_is_loaded_once_and_a_failure_is_not_kept() {
        let loaded = Loaded::default();
        assert!(loaded.get_or::<u8>("a".into(), || Err(StudyError::Usage("no".into()))).is_err());
        let get = |key: &str, value: u8| *loaded.get_or(key.into(), || Ok(value)).unwrap();
        assert_eq!([get("a", 1), get("a", 2), get("b", 3)], [1, 1, 3]);
    }
}
