//! Episodes whose answer comes from a local agent.

mod agent;
mod episode;
mod scan;

pub use agent::{Agent, AgentError, run_agent};
pub use episode::{EpisodeError, SplitRun, TaskOutcome, run_episode, run_one_task};
