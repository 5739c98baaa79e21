//! Artifacts on disk, appended to segment files that are deleted whole once all in them has expired.
//!
//! An id says where its record lies, so there is no index: a store costs the same however full it is, needs no scan
//! after a restart, and is readable by every process that shares the folder. Each process writes its own segments.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::StoreError;
use super::record::{HEADER_BYTES, Header, Record};
use crate::config::ArtifactsConfig;
use crate::files::names_ending;

const SUFFIX: &str = ".segment";
const ALIGNMENT: u64 = 64;
const SLOT_BITS: u32 = 20;
/// A segment takes new records for this long at most, so that it can soon be deleted.
const MAX_OPEN_MS: u64 = 60_000;

pub(super) struct Segments {
    folder: Dir,
    ttl_seconds: u32,
    max_bytes: u64,
    /// The folder's size at the last sweep, plus what this process has written since.
    used_bytes: AtomicU64,
    current: Mutex<Option<Segment>>,
}

struct Segment {
    tag: u32,
    file: Arc<File>,
    next_offset: u64,
    closes_at_ms: u64,
}

impl Segments {
    pub(super) fn open(folder: Dir, config: &ArtifactsConfig) -> io::Result<Arc<Self>> {
        let (ttl_seconds, max_bytes) = (config.ttl_seconds.get(), config.max_bytes);
        let segments =
            Self { folder, ttl_seconds, max_bytes, used_bytes: AtomicU64::new(0), current: Mutex::default() };
        segments.sweep()?;
        Ok(Arc::new(segments))
    }

    /// One write to the page cache, which outlives the process. It is too short to be worth another thread.
    pub(super) fn put(&self, record: &Record) -> Result<Uuid, StoreError> {
        let size = (record.len() as u64).next_multiple_of(ALIGNMENT);
        let fits = |used: u64| used.checked_add(size).filter(|total| *total <= record.ceiling(self.max_bytes));
        self.used_bytes.fetch_update(Relaxed, Relaxed, fits).map_err(|_| StoreError::Full)?;
        let (file, tag, offset) = self.reserve(size, record.created_ms)?;
        let id = id_at(tag, offset);
        file.write_all_at(&record.encode(id), offset)?;
        Ok(id)
    }

    fn reserve(&self, size: u64, now_ms: u64) -> io::Result<(Arc<File>, u32, u64)> {
        let mut current = self.current.lock();
        let open = current.take().filter(|it| now_ms < it.closes_at_ms && it.next_offset < ALIGNMENT << SLOT_BITS);
        let segment = current.insert(open.map_or_else(|| self.create(now_ms), Ok)?);
        let offset = segment.next_offset;
        segment.next_offset += size;
        Ok((Arc::clone(&segment.file), segment.tag, offset))
    }

    fn create(&self, now_ms: u64) -> io::Result<Segment> {
        let tag = rand::random();
        let file = self.folder.open_with(name_of(tag), OpenOptions::new().write(true).create_new(true).mode(0o600))?;
        // Well within the ttl, or a sweep could delete a quiet segment that is about to be written.
        let closes_at_ms = now_ms + (u64::from(self.ttl_seconds) * 500).min(MAX_OPEN_MS);
        Ok(Segment { tag, file: Arc::new(file.into_std()), next_offset: 0, closes_at_ms })
    }

    pub(super) fn get(&self, id: Uuid) -> Result<Option<Vec<u8>>, StoreError> {
        let (tag, offset) = location_of(id);
        let mut file = match self.folder.open(name_of(tag)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        let Some(header) = read_header(&mut file, &mut bytes)?.filter(|header| header.id == id) else {
            return Ok(None);
        };
        file.take((header.record_bytes() - HEADER_BYTES) as u64).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    pub(super) fn sweep(&self) -> io::Result<()> {
        let mut used = 0;
        for name in names_ending(&self.folder, SUFFIX)? {
            match self.size_if_live(&name) {
                Ok(size) => used += size,
                // Another process swept it first.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        self.used_bytes.store(used, Relaxed);
        Ok(())
    }

    /// The ttl is the segment's own, since its writer may have had another config.
    fn size_if_live(&self, name: &str) -> io::Result<u64> {
        let mut file = self.folder.open(name)?;
        let ttl = read_header(&mut file, &mut Vec::new())?.map_or(self.ttl_seconds, |header| header.ttl_seconds);
        let metadata = file.metadata()?;
        // File times are coarser than the clock.
        let lifetime = Duration::from_secs(ttl.into()) + Duration::from_millis(50);
        if metadata.modified()?.into_std().elapsed().is_ok_and(|idle| idle > lifetime) {
            return self.folder.remove_file(name).map(|()| 0);
        }
        Ok(metadata.len())
    }
}

fn read_header(file: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<Option<Header>> {
    file.take(HEADER_BYTES as u64).read_to_end(bytes)?;
    Ok(Header::decode(bytes))
}

fn name_of(tag: u32) -> String {
    format!("{tag:08x}{SUFFIX}")
}

/// An id is a version 4 UUID. Its low half and one more byte are random (70 bits), and must match the record. Its
/// other 52 bits are the location, masked by a hash of the low half so that ids tell nothing of traffic.
fn id_at(tag: u32, offset: u64) -> Uuid {
    let (high, low) = uuid::Builder::from_random_bytes(rand::random()).into_uuid().as_u64_pair();
    let location = ((u64::from(tag) << SLOT_BITS) | (offset / ALIGNMENT)) ^ mask(low);
    Uuid::from_u64_pair(((location >> 4) << 16) | ((location & 0xf) << 8) | (high & 0xf0ff), low)
}

fn location_of(id: Uuid) -> (u32, u64) {
    let (high, low) = id.as_u64_pair();
    let location = (((high >> 16) << 4) | ((high >> 8) & 0xf)) ^ mask(low);
    ((location >> SLOT_BITS) as u32, (location & ((1 << SLOT_BITS) - 1)) * ALIGNMENT)
}

fn mask(random: u64) -> u64 {
    let hash = Sha256::digest(random.to_be_bytes());
    hash.iter().take(8).fold(0, |bits, byte| (bits << 8) | u64::from(*byte)) >> 12
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::{open_folder, unix_millis};

    #[test]
    fn an_id_gives_back_its_location() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let location = (random.u32(..), random.u64(..1 << SLOT_BITS) * ALIGNMENT);
            let id = id_at(location.0, location.1);
            assert_eq!((location_of(id), id.get_version_num()), (location, 4));
        }
    }

    #[test]
    fn a_full_store_keeps_live_artifacts_and_has_room_again_once_they_expire() {
        let scratch = tempfile::tempdir().unwrap();
        let config = ArtifactsConfig { max_bytes: 200, ..ArtifactsConfig::default() };
        let open = || Segments::open(open_folder(scratch.path()).unwrap(), &config).unwrap();
        let record = Record { created_ms: unix_millis(), ttl_seconds: 3600, body: &[7; 80], about: b"" };
        let id = open().put(&record).unwrap();

        let restarted = open();
        assert!(matches!(restarted.put(&record), Err(StoreError::Full)));
        assert_eq!(restarted.get(id).unwrap(), Some(record.encode(id)));
        assert_eq!(restarted.get(Uuid::from_u128(id.as_u128() ^ (1 << 64))).unwrap(), None);

        let segment = File::options().write(true).open(scratch.path().join(name_of(location_of(id).0))).unwrap();
        segment.set_modified(std::time::SystemTime::now() - Duration::from_secs(3601)).unwrap();
        restarted.sweep().unwrap();
        assert_eq!(restarted.get(id).unwrap(), None);
        assert!(restarted.put(&record).is_ok());
    }
}
