//! Folders that the host opens once, and reaches nothing else through.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use cap_std::fs::{Dir, OpenOptions};

/// Opens a folder, making it if need be.
pub(crate) fn open_folder(path: &Path) -> anyhow::Result<Dir> {
    std::fs::create_dir_all(path)
        .and_then(|()| Dir::open_ambient_dir(path, cap_std::ambient_authority()))
        .with_context(|| format!("cannot use the folder {}", path.display()))
}

/// Opens a subfolder of the data folder, and proves that it can be written.
pub(crate) fn open_data_folder(data_dir: &Path, name: &str) -> anyhow::Result<Dir> {
    let path = data_dir.join(name);
    let folder = open_folder(&path)?;
    let probe = scratch_name();
    folder
        .create(&probe)
        .and_then(|_| folder.remove_file(&probe))
        .with_context(|| format!("cannot write to the folder {}", path.display()))?;
    Ok(folder)
}

/// Readers see the old file or the whole new one, also after a crash.
pub(crate) fn write_atomically(folder: &Dir, name: &str, bytes: &[u8]) -> io::Result<()> {
    let scratch = scratch_name();
    let written = folder
        .create(&scratch)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_data()))
        .and_then(|()| folder.rename(&scratch, folder, name));
    if written.is_err() {
        let _ = folder.remove_file(&scratch);
    }
    written
}

/// Waits until no other process or thread holds `name`. Dropping the file releases it.
pub(crate) fn lock(folder: &Dir, name: &str) -> io::Result<std::fs::File> {
    let file = folder.open_with(name, OpenOptions::new().create(true).write(true))?.into_std();
    file.lock()?;
    Ok(file)
}

/// The file's bytes, or none if it does not exist.
pub(crate) fn read_if_present(folder: &Dir, name: &str) -> io::Result<Option<Vec<u8>>> {
    match folder.read(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The names in a folder that end in `suffix` and are not hidden, sorted.
pub(crate) fn names_ending(folder: &Dir, suffix: &str) -> io::Result<Vec<String>> {
    let mut names: Vec<_> = folder
        .entries()?
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.') && name.to_ascii_lowercase().ends_with(suffix))
        .collect();
    names.sort();
    Ok(names)
}

fn scratch_name() -> String {
    format!(".{:016x}.tmp", rand::random::<u64>())
}

/// Milliseconds on the host's own wall clock, which `PLANSMITH_FIXED_TIME` does not touch.
pub(crate) fn unix_millis() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX))
}
