//! Networks that a model keeps loaded between screenings, as a server's does all day.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use phonara_dataset::Result;

use crate::cache::key_of;

/// Networks that stay in memory, by their settings.
#[derive(Debug, Default)]
pub struct ModelCache(Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>);

impl ModelCache {
    /// `settings` are all that decides what `load` gives.
    pub fn get_or<T: Any + Send + Sync>(
        &self,
        settings: impl serde::Serialize,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = key_of(settings);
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

#[cfg(test)]
mod tests {
    use super::*;
    use phonara_dataset::StudyError;

    #[test]
    fn each_key_is_loaded_once_and_a_failure_is_not_kept() {
        let loaded = ModelCache::default();
        assert!(loaded.get_or::<u8>("a", || Err(StudyError::Usage("no".into()))).is_err());
        let get = |key: &str, value: u8| *loaded.get_or(key, || Ok(value)).unwrap();
        assert_eq!([get("a", 1), get("a", 2), get("b", 3)], [1, 1, 3]);
    }
}
