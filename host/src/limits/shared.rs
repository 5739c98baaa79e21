//! Buckets in Valkey, on its clock, so that replicas agree.

use std::sync::LazyLock;

use redis::Script;

use super::{Account, Draw, Scope};
use crate::valkey::{Unavailable, Valkey};

/// Answers the position, from 1, of the first bucket that refuses, or 0.
const DRAW: &str = "
local time = redis.call('TIME')
local now, refused = time[1] * 1000000 + time[2], 0
for position, key in ipairs(KEYS) do
  local after = math.max(tonumber(redis.call('GET', key) or 0), now) + ARGV[position * 2 - 1]
  if after - now <= tonumber(ARGV[position * 2]) then
    redis.call('SET', key, string.format('%.0f', after), 'PX', math.ceil((after - now) / 1000) + 1)
  elseif refused == 0 then
    refused = position
  end
end
return refused
";

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(DRAW));

pub(super) async fn draw(valkey: &Valkey, account: Account, draws: &[Draw]) -> Result<Option<Scope>, Unavailable> {
    let owner = match account {
        Account::Own(caller) => caller.to_string(),
        Account::Ceiling(caller) => format!("{caller}/all"),
    };
    let mut script = SCRIPT.prepare_invoke();
    for draw in draws {
        script.key(format!("plansmith:v1:limit:{{{owner}}}:{}", draw.scope.name())).arg(draw.cost).arg(draw.window);
    }
    let position: usize = valkey.run(&script).await?;
    Ok(position.checked_sub(1).and_then(|index| draws.get(index)).map(|draw| draw.scope))
}
