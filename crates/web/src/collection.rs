//! A folder that takes are collected in, with the manifest that a study reads.

use std::fs::{self, File};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use phonara_dataset::{
    Columns, Covariate, Notes, OLDEST, Result, Roles, Silent, StudyError, Table, inert, is_missing,
    is_usual_label_name, quoted, read_table, read_text, remove_staged, separator_of,
    write_atomically,
};
use serde::Deserialize;

const MANIFEST: &str = "manifest.csv";
const AUDIO: &str = "audio";
const HEADER: [&str; 8] = ["subject", "visit", "task", "label", "age", "sex", "audio", "timestamp"];
const MOST_CHARACTERS: usize = 100;

/// Whose a take is, and of what.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Take {
    /// Any text of up to 100 characters.
    pub subject: String,
    /// Default: 1.
    pub visit: String,
    /// The task's name.
    pub task: String,
    /// The subject's group, where it is known.
    pub label: String,
    /// In whole years.
    pub age: Option<u8>,
    /// Where it is known.
    pub sex: String,
}

impl Take {
    /// Refuses what a study could not read back.
    pub fn check(&self) -> Result<()> {
        let texts = [&self.subject, &self.visit, &self.task, &self.label, &self.sex];
        let is_unfit = |text: &&String| {
            text.chars().count() > MOST_CHARACTERS || text.contains(char::is_control)
        };
        let problem =
            if !self.subject.contains(|c: char| c.is_alphanumeric() || c.is_ascii_graphic()) {
                "the participant's id is missing".into()
            } else if let Some(text) = texts.into_iter().find(is_unfit) {
                format!("{} must be one line of up to {MOST_CHARACTERS} characters", quoted(text))
            } else if is_missing(self.visit()) || is_missing(self.task.trim()) {
                "the visit and the task each need a name or a number".into()
            } else if let Some(age) = self.age.filter(|&age| age > OLDEST) {
                format!("an age is from 0 to {OLDEST} years, not {age}")
            } else {
                return Ok(());
            };
        Err(StudyError::Usage(problem))
    }

    fn visit(&self) -> &str {
        Some(self.visit.trim()).filter(|visit| !visit.is_empty()).unwrap_or("1")
    }

    /// Only letters and digits of the user's text reach the name. The hash makes it unique, and the same
    /// when an upload is repeated.
    fn file_name(&self, content: &[u8], ending: &str) -> String {
        let parts = [self.subject.trim(), self.visit(), self.task.trim()];
        let key = format!("{parts:?}");
        let hash = blake3::Hasher::new().update(key.as_bytes()).update(content).finalize();
        let plain = |part: &str| {
            let words =
                part.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            Vec::from_iter(words).join("-").chars().take(40).collect::<String>()
        };
        format!("{AUDIO}/{}_{}.{ending}", parts.map(plain).join("_"), &hash.to_hex()[..16])
    }
}

/// The folder. Several servers can share one.
pub struct Collection {
    folder: PathBuf,
}

/// The manifest as it now is, in whatever way a spreadsheet has saved it since.
struct Listing {
    text: String,
    /// `None` before the first take.
    table: Option<Table>,
    /// Where each of [`HEADER`] is.
    places: [usize; HEADER.len()],
}

impl Collection {
    /// Creates the folder if need be, and checks that any manifest in it can be added to.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder.join(AUDIO)).map_err(StudyError::writing(folder))?;
        let collection = Self { folder: folder.into() };
        collection.locked(|| {
            collection.listing()?;
            [folder, &folder.join(AUDIO)].into_iter().for_each(remove_staged);
            Ok(())
        })?;
        Ok(collection)
    }

    /// The table to give to a study.
    pub fn manifest(&self) -> PathBuf {
        self.folder.join(MANIFEST)
    }

    /// Saves a take and lists it, and gives its path in the manifest. Both are on disk when this returns, and
    /// the manifest never names a file that is not. A take that is there already is not listed twice.
    pub fn add(&self, take: &Take, content: &[u8], ending: &str) -> Result<String> {
        take.check()?;
        let name = take.file_name(content, ending);
        self.locked(|| {
            self.write(&self.folder.join(&name), content)?;
            self.list(take, &name)
        })?;
        Ok(name)
    }

    fn list(&self, take: &Take, name: &str) -> Result<()> {
        let Listing { mut text, table, places } = self.listing()?;
        let [.., audio, _] = places;
        if table.as_ref().is_some_and(|table| table.columns[audio].cells().any(|cell| cell == name))
        {
            return Ok(());
        }
        let age = take.age.map(|age| age.to_string()).unwrap_or_default();
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let values =
            [&take.subject, take.visit(), &take.task, &take.label, &age, &take.sex, name, &now];
        let mut cells =
            vec![String::new(); table.map_or(HEADER.len(), |table| table.columns.len())];
        for (place, value) in places.into_iter().zip(values) {
            cells[place] = inert(value.trim());
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let mut writer =
            csv::WriterBuilder::new().delimiter(separator_of(&text)).from_writer(text.into_bytes());
        writer.write_record(cells).expect("writing to memory cannot fail");
        self.write(&self.manifest(), &writer.into_inner().expect("writing to memory cannot fail"))
    }

    /// Does the work under the folder's lock, which the system releases however the process ends.
    fn locked(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let path = self.folder.join(".lock");
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(StudyError::writing(&path))?;
        // Reading a table is parallel. A pool's thread would take up other work while it waits for
        // that, and if the work were another take, it would wait for this lock for ever.
        std::thread::scope(|scope| scope.spawn(work).join())
            .unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// A file's new name lasts through a power cut only once its folder has been written too.
    fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        write_atomically(path, content)?;
        let folder = path.parent().filter(|_| cfg!(unix));
        folder
            .map_or(Ok(()), |folder| File::open(folder)?.sync_all())
            .map_err(StudyError::writing(path))
    }

    fn listing(&self) -> Result<Listing> {
        let path = self.manifest();
        let text = if path.exists() { read_text(&path)? } else { String::new() };
        if text.trim().is_empty() || text.trim() == HEADER.join(",") {
            let places = std::array::from_fn(|place| place);
            return Ok(Listing { text: HEADER.join(","), table: None, places });
        }
        let columns = Columns::default();
        let table = read_table(&path.into(), &columns, None, &mut Notes::new(&Silent))?;
        let roles = Roles::find_unlabelled(&table, &columns)?;
        let named =
            |is: &dyn Fn(&str) -> bool| table.columns.iter().position(|column| is(&column.name));
        let covariate = |kind| named(&|name| Covariate::of_name(name) == Some(kind));
        let label = table.find("label")?.or(named(&is_usual_label_name));
        let [age, sex] = [Covariate::Age, Covariate::Sex].map(covariate);
        let Roles { subject, visit, task, audio, .. } = roles;
        let found = [subject, visit, task, label, age, sex, audio, table.find("timestamp")?];
        if let Some((name, _)) = HEADER.iter().zip(found).find(|(_, place)| place.is_none()) {
            let remedy = "add that column, or give another folder to `collect=`";
            let problem =
                format!("takes cannot be added to it, since it has no column {}", quoted(name));
            return Err(table.error(problem, remedy));
        }
        Ok(Listing { text, table: Some(table), places: found.map(Option::unwrap_or_default) })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[test]
    fn a_thread_that_holds_the_lock_takes_up_no_other_work() {
        let folder = tempfile::tempdir().unwrap();
        let (collection, was_run) =
            (Collection::open(folder.path()).unwrap(), AtomicBool::new(false));
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().scope(|scope| {
            scope.spawn(|_| was_run.store(true, Ordering::Relaxed));
            let wait = || {
                rayon::yield_now();
                Ok(())
            };
            collection.locked(wait).unwrap();
            assert!(!was_run.load(Ordering::Relaxed));
        });
    }
}
