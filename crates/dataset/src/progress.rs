/// Receives news of long work, from any thread. Each method does nothing by default.
pub trait Progress: Sync {
    /// Something was decided on the user's behalf.
    fn note(&self, _text: &str) {}

    /// A stage of at most `steps` steps begins, and any earlier stage is over.
    fn begin(&self, _stage: &str, _steps: usize) {}

    /// One step of the stage is done.
    fn advance(&self) {}
}

/// Reports nothing.
pub struct Silent;

impl Progress for Silent {}

/// The decisions made on the user's behalf: announced as they are made, and kept for the results.
pub struct Notes<'a> {
    /// Where they are announced.
    pub progress: &'a dyn Progress,
    /// Every one, in order.
    pub all: Vec<String>,
    /// Those that name no person or file, and so can stand in a report.
    pub shareable: Vec<String>,
}

impl<'a> Notes<'a> {
    /// None yet.
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, all: Vec::new(), shareable: Vec::new() }
    }

    /// Adds one that names no person or file.
    pub fn share(&mut self, text: String) {
        self.shareable.push(text.clone());
        self.add(text);
    }

    /// Adds one that may name a person or a file.
    pub fn add(&mut self, text: String) {
        self.progress.note(&text);
        self.all.push(text);
    }
}
