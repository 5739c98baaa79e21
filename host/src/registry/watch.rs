//! Keeps the host's catalog in step with the plugin folder and the grants.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use notify::{RecursiveMode, Watcher};

use super::{Fingerprint, Grants, Registry, State, Status};
use crate::files::names_ending;
use crate::host::Host;

/// Network and container mounts send no events.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Lets a copy finish, so that a half-written file is seldom reported.
const SETTLE_TIME: Duration = Duration::from_millis(50);

/// Serves what is there now, and then watches from a thread of its own.
pub(crate) fn watch(mut registry: Registry, host: &Arc<Host>) -> anyhow::Result<()> {
    let (wake, woken) = mpsc::sync_channel(1);
    let on_event = {
        let wake = wake.clone();
        move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = wake.try_send(());
            }
        }
    };
    let watcher = notify::recommended_watcher(on_event).and_then(|mut watcher| {
        watcher.watch(&host.config.plugin_dir, RecursiveMode::NonRecursive)?;
        watcher.watch(&host.config.data_dir.join(Grants::FOLDER), RecursiveMode::NonRecursive)?;
        Ok(watcher)
    });
    let watcher = watcher.inspect_err(|cause| tracing::warn!(%cause, "the plugin folder is polled, not watched"));
    let mut seen = snapshot(&registry);
    let mut statuses = reload(&mut registry, host, &[])?;
    let host = Arc::clone(host);
    std::thread::Builder::new().name("registry".to_owned()).spawn(move || {
        let _kept = (watcher, wake);
        loop {
            if woken.recv_timeout(POLL_INTERVAL).is_ok() {
                std::thread::sleep(SETTLE_TIME);
            }
            let now = snapshot(&registry);
            if std::mem::replace(&mut seen, now) != seen {
                match reload(&mut registry, &host, &statuses) {
                    Ok(latest) => statuses = latest,
                    Err(cause) => tracing::error!(cause = format!("{cause:#}"), "plugins were not reloaded"),
                }
            }
        }
    })?;
    Ok(())
}

fn snapshot(registry: &Registry) -> Vec<(String, Fingerprint)> {
    let mut snapshot = Vec::new();
    for (folder, suffix) in [(&registry.folder, ".wasm"), (&registry.grants.0, ".json")] {
        for name in names_ending(folder, suffix).unwrap_or_default() {
            snapshot.push((name.clone(), Registry::fingerprint(folder, &name)));
        }
    }
    snapshot
}

fn reload(registry: &mut Registry, host: &Host, before: &[Status]) -> anyhow::Result<Vec<Status>> {
    let (catalog, statuses) = registry.scan()?;
    host.catalog.store(Arc::new(catalog));
    for status in statuses.iter().filter(|status| status.file.is_some() && !before.contains(status)) {
        let (file, plugin, serving) = (&status.file, &status.name, &status.serving_version);
        match &status.state {
            State::Serving => tracing::info!(file, plugin, version = serving, "plugin serving"),
            State::Disabled | State::Replaced => tracing::info!(file, plugin, "plugin turned off by the config"),
            State::Refused { cause } => tracing::error!(file, plugin, cause, still_serving = serving, "plugin refused"),
            State::Held { asks_for } => {
                let asks_for = crate::failure::excerpt(&asks_for.join("; "), 2000);
                tracing::warn!(
                    file,
                    plugin,
                    asks_for,
                    still_serving = serving,
                    "update held until `plansmith plugin approve`"
                );
            }
        }
    }
    for gone in before.iter().filter(|old| statuses.iter().all(|status| status.file != old.file)) {
        tracing::info!(file = gone.file, plugin = gone.name, "plugin removed");
    }
    Ok(statuses)
}
