//! The `plane` command.

mod call;
mod mailbox;
mod serve;
mod signals;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use plane_client::{Arguments, Refusal};
use thiserror::Error;

/// Calls a tool on an MCP plane, or runs a small plane to try that on.
///
/// Both commands take the bearer token from the environment variable PLANE_BEARER.
#[derive(Parser)]
#[command(name = "plane", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Calls one tool on a proven session, and prints its payload as one line of JSON.
    ///
    /// The bearer token is read from PLANE_BEARER. Exits with 0 on success, 1 on a refusal and 2
    /// on bad usage.
    Call {
        /// The plane's full MCP URL. It must be https, unless it is on loopback.
        #[arg(long, value_name = "URL")]
        endpoint: String,
        /// Who the plane must say that you are, such as @ada.
        #[arg(long)]
        identity: String,
        /// The tool's name.
        tool: String,
        /// The tool's arguments, as a JSON object.
        #[arg(default_value = "{}")]
        json: String,
    },
    /// Serves a small in-memory plane on 127.0.0.1, and prints its endpoint.
    ///
    /// If PLANE_BEARER is set, every request must carry it.
    Serve {
        /// The port to listen on. 0 picks a free one.
        #[arg(long, default_value_t = 3102)]
        port: u16,
        /// Who every session acts as.
        #[arg(long, default_value = "@ada")]
        identity: String,
    },
}

#[derive(Debug, Error)]
enum Failure {
    #[error("usage: the arguments must be a JSON object: {0}")]
    Arguments(serde_json::Error),
    #[error("usage: the arguments must be a JSON object, such as '{{\"limit\": 5}}'")]
    NotAnObject,
    #[error(transparent)]
    Refused(#[from] plane_client::Error),
    #[error("startup-failed: cannot listen on 127.0.0.1:{0}: {1}; choose another --port")]
    Listen(u16, io::Error),
    #[error("io: {0}")]
    Io(#[from] io::Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(failure) = run(Cli::parse().command).await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("plane: {}", one_line(&failure.to_string()));
    match failure {
        Failure::Arguments(_) | Failure::NotAnObject => ExitCode::from(2),
        _ => ExitCode::FAILURE,
    }
}

async fn run(command: Command) -> Result<(), Failure> {
    let bearer = std::env::var_os("PLANE_BEARER").unwrap_or_default();
    let bearer = bearer.to_str().ok_or(Refusal::BearerInvalid)?;
    match command {
        Command::Call {
            endpoint,
            identity,
            tool,
            json,
        } => {
            let arguments = arguments(&json)?;
            let payload = call::once(&endpoint, bearer, &identity, &tool, &arguments).await?;
            Ok(writeln!(io::stdout(), "{payload}")?)
        }
        Command::Serve { port, identity } => serve::run(port, &identity, bearer).await,
    }
}

/// Parsed here and not by clap, whose errors repeat the input.
fn arguments(json: &str) -> Result<Arguments, Failure> {
    match serde_json::from_str(json).map_err(Failure::Arguments)? {
        serde_json::Value::Object(arguments) => Ok(arguments),
        _ => Err(Failure::NotAnObject),
    }
}

/// Escapes control characters, so that a tool's text cannot drive the terminal.
fn one_line(text: &str) -> String {
    let shown = |letter: char| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    text.chars().map(shown).collect()
}
