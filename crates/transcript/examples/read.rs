//! Reads the transcripts named on standard input, for comparison with other readers. Prints the
//! least time that reading them all took, then each as one line of Phonara's JSON.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use phonara_transcript::{Format, Reading};

const REPEATS: usize = 7;

fn read(path: &String) -> Result<Reading, Box<dyn Error>> {
    let ending = Path::new(path).extension().unwrap_or_default().to_string_lossy();
    let bytes = std::fs::read(path)?;
    Ok(phonara_transcript::read(&encoding_rs::UTF_8.decode(&bytes).0, &ending)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::io::stdin().lines().collect::<Result<_, _>>()?;
    let (mut least, mut readings) = (Duration::MAX, Vec::new());
    for _ in 0..REPEATS {
        let start = Instant::now();
        readings = paths.iter().map(read).collect::<Result<_, _>>()?;
        least = least.min(start.elapsed());
    }
    println!("{}", least.as_secs_f64());
    for Reading { transcript, .. } in readings {
        println!("{}", Format::Json.write(&transcript, "")?.replace('\n', ""));
    }
    Ok(())
}
