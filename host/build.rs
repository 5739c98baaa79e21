//! Builds the bundled plugins as components, and lists them for `include_bytes!`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-wasip2";

fn main() {
    if let Err(problem) = bundle() {
        println!("cargo::error={problem}");
    }
}

fn bundle() -> Result<(), Box<dyn Error>> {
    let workspace = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=PLANSMITH_SDK_GIT");
    let repository = env::var("PLANSMITH_SDK_GIT").ok().or_else(|| repository_url(&workspace));
    println!("cargo::rustc-env=PLANSMITH_SDK_GIT={}", repository.unwrap_or_default());
    let names = chosen_plugins(&workspace)?;
    let mut list = String::from("&[\n");
    if !names.is_empty() {
        let built = build(&workspace, &out, &names)?;
        for name in &names {
            // A copy, since a later build of the same folder may replace the file while rustc reads it.
            let copy = out.join(format!("{name}.wasm"));
            fs::copy(built.join(format!("plansmith_{}.wasm", name.replace('-', "_"))), &copy)?;
            let digest: String = Sha256::digest(fs::read(&copy)?).iter().map(|byte| format!("{byte:02x}")).collect();
            list += &format!("    Bundled {{ name: {name:?}, digest: {digest:?}, wasm: include_bytes!({copy:?}) }},\n");
        }
    }
    Ok(fs::write(out.join("bundled.rs"), list + "]\n")?)
}

/// Where `plansmith plugin new` gets the SDK: the repository that this source came from, or else this checkout.
fn repository_url(workspace: &Path) -> Option<String> {
    let git = |folder: &Path, arguments: &[&str]| {
        let output = Command::new("git").arg("-C").arg(folder).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    // Under `cargo install --git`, the source is checkouts/<id>/<commit>, and only db/<id> knows the URL.
    let source = workspace.canonicalize().ok()?;
    let fetched = source.ancestors().nth(3).zip(source.parent()?.file_name()).and_then(|(cache, id)| {
        let record = fs::read_to_string(cache.join("db").join(id).join("FETCH_HEAD")).ok()?;
        Some(record.split_whitespace().last()?.to_owned())
    });
    let remote = fetched.or_else(|| git(&source, &["remote", "get-url", "origin"]));
    // A URL with a user in it may hold a token, which must not end up in the program.
    let remote = remote.filter(|url| url.contains("://") && !url.contains('@'));
    remote.or_else(|| git(&source, &["rev-parse", "--show-toplevel"]).map(|top| format!("file://{top}")))
}

/// Every folder under `plugins/`, or those that `PLANSMITH_BUNDLE` lists.
fn chosen_plugins(workspace: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=PLANSMITH_BUNDLE");
    if let Ok(names) = env::var("PLANSMITH_BUNDLE") {
        return Ok(names.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect());
    }
    let mut names = Vec::new();
    for entry in fs::read_dir(workspace.join("plugins"))? {
        let entry = entry?;
        if entry.path().join("Cargo.toml").exists() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

fn build(workspace: &Path, out: &Path, names: &[String]) -> Result<PathBuf, Box<dyn Error>> {
    for source in ["plugins", "sdk", "manifest", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    // The outer cargo holds the lock on its own folder, and OUT_DIR differs between build, test and clippy.
    let folder = out.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?.join("plugins");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).args(["build", "--locked", "--profile", "plugin", "--target", TARGET, "--target-dir"]);
    cargo.arg(&folder).args(names.iter().map(|name| format!("--package=plansmith-{name}")));
    // The host's flags would break the component's link, and clippy's wrapper would rebuild everything.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !cargo.status()?.success() {
        return Err(
            format!("the plugins did not build. If the target is missing, run: rustup target add {TARGET}").into()
        );
    }
    Ok(folder.join(TARGET).join("plugin"))
}
