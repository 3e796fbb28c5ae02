//! Flags that several commands share.

use std::fs;
use std::path::{Path, PathBuf};

use episode_kernel::json::Object;
use episode_kernel::{Json, Options, Platform, RunnerProfile, Toolchain, Verifiers};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Confinement {
    /// Run test commands, and so candidates' code, with all of your own rights
    #[arg(long)]
    unconfined: bool,
}

impl Confinement {
    pub fn verifiers(&self) -> Verifiers {
        if self.unconfined {
            Verifiers::default().unconfined()
        } else {
            Verifiers::default()
        }
    }
}

#[derive(clap::Args)]
pub struct Scoring {
    /// The platform that receipts name, such as linux-x86_64
    #[arg(long, value_name = "LABEL", default_value = "unknown")]
    platform: String,
    /// A JSON file {profile, resolved} that receipts name in place of the tools found here
    #[arg(long, value_name = "FILE")]
    toolchain: Option<PathBuf>,
    #[command(flatten)]
    confinement: Confinement,
}

fn read_toolchain(file: &Path) -> Result<Toolchain, Failure> {
    let path = || file.to_owned();
    let bytes = fs::read(file).map_err(|error| Failure::Unusable {
        path: path(),
        error,
    })?;
    let document = Json::parse(&bytes).map_err(|error| Failure::NotJson {
        path: path(),
        error,
    })?;
    let keys = document.as_object().into_iter().flat_map(Object::keys);
    for key in keys.filter(|key| !matches!(*key, "profile" | "resolved")) {
        eprintln!(
            "warning: {} has a key {key:?}, which nothing reads",
            file.display()
        );
    }
    Toolchain::from_json(&document).map_err(|refusal| Failure::Refused {
        path: path(),
        refusal,
    })
}

impl Scoring {
    pub fn options(&self, profile: RunnerProfile) -> Result<Options, Failure> {
        Ok(Options {
            platform: Platform::new(&self.platform),
            toolchain: self.toolchain.as_deref().map(read_toolchain).transpose()?,
            profile,
            verifiers: self.confinement.verifiers(),
            ..Options::default()
        })
    }
}
