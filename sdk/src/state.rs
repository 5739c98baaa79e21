//! A small durable key-value space of the plugin's own, shared by all its calls. Values are stored as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::imports;
use crate::{Error, Result};

/// The value under `key`, unless it has expired.
pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    let parse = |bytes: Vec<u8>| {
        serde_json::from_slice(&bytes).map_err(|cause| Error::new("invalid_state", format!("state `{key}`: {cause}")))
    };
    imports::get(key)?.map(parse).transpose()
}

/// Stores `value`, for good or for `ttl_seconds`.
pub fn set(key: &str, value: &impl Serialize, ttl_seconds: Option<u32>) -> Result<()> {
    Ok(imports::set(key, &encode(value)?, ttl_seconds)?)
}

/// Stores `value` only where there is none, and tells whether it did. Of concurrent callers, one succeeds.
pub fn set_if_absent(key: &str, value: &impl Serialize, ttl_seconds: Option<u32>) -> Result<bool> {
    Ok(imports::set_if_absent(key, &encode(value)?, ttl_seconds)?)
}

/// Removes the value under `key`, if any.
pub fn delete(key: &str) -> Result<()> {
    Ok(imports::delete(key)?)
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|cause| Error::internal(cause.to_string()))
}
