//! State in Valkey: for each plugin, one hash of values and one sorted set of expiry times.

use std::sync::LazyLock;

use redis::Script;

use super::{MAX_BYTES, MAX_KEYS, Operation, Outcome};
use crate::valkey::Valkey;

/// A write answers 1 when it changed something, 0 when it did not, and -1 when the space is full.
const APPLY: &str = "
local values, expiries, operation, key = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function forget(name)
  redis.call('ZREM', expiries, name)
  return redis.call('HDEL', values, name)
end
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', expiries, 0, now)) do forget(expired) end
if operation == 'get' then return redis.call('HGET', values, key) end
if operation == 'delete' then return forget(key) end
if operation == 'add' and redis.call('HEXISTS', values, key) == 1 then return 0 end
local value, ttl = ARGV[3], tonumber(ARGV[4])
local count, bytes = 1, #key + #value
for _, other in ipairs(redis.call('HKEYS', values)) do
  if other ~= key then count, bytes = count + 1, bytes + #other + redis.call('HSTRLEN', values, other) end
end
if count > tonumber(ARGV[5]) or bytes > tonumber(ARGV[6]) then return -1 end
forget(key)
redis.call('HSET', values, key, value)
if ttl >= 0 then redis.call('ZADD', expiries, now + ttl * 1000, key) end
return 1
";

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(APPLY));

pub(super) async fn apply(valkey: &Valkey, plugin: &str, key: &str, operation: Operation) -> anyhow::Result<Outcome> {
    let mut script = SCRIPT.prepare_invoke();
    script.key(format!("plansmith:v1:state:{{{plugin}}}")).key(format!("plansmith:v1:expiry:{{{plugin}}}"));
    match operation {
        Operation::Get => return Ok(Outcome::Value(valkey.run(script.arg("get").arg(key)).await?)),
        Operation::Delete => script.arg("delete").arg(key),
        Operation::Set { value, ttl_seconds, only_if_absent } => script
            .arg(if only_if_absent { "add" } else { "set" })
            .arg(key)
            .arg(value)
            .arg(ttl_seconds.map_or(-1, i64::from))
            .arg(MAX_KEYS)
            .arg(MAX_BYTES),
    };
    Ok(match valkey.run::<i64>(&script).await? {
        -1 => Outcome::Full,
        changed => Outcome::Changed(changed > 0),
    })
}
