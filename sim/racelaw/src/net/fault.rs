//! The faults of a link, and the choice among them.

/// Something that can go wrong on a link. Each one spends one of a schedule's faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The request is lost before it is handled.
    LoseRequest,
    /// The reply is lost after the request has been handled.
    LoseReply,
    /// The request arrives twice, one copy right behind the other.
    Duplicate,
    /// The request arrives, and arrives again after the link's outage.
    DuplicateLate,
    /// The request or the reply is late by the link's outage, so later ones overtake it.
    Delay,
    /// The sender is cut off from the peer for the link's outage, starting with this request.
    Partition,
    /// The peer restarts just before the request is sent.
    Restart,
}

/// The faults that can strike at one point, with their names in a trace.
#[derive(Clone, Default)]
pub(super) struct Hazards {
    faults: Vec<Fault>,
    names: Vec<&'static str>,
}

impl Fault {
    /// Every fault.
    pub const ALL: &[Self] = &[
        Self::LoseRequest,
        Self::LoseReply,
        Self::Duplicate,
        Self::DuplicateLate,
        Self::Delay,
        Self::Partition,
        Self::Restart,
    ];

    pub(super) fn of_a_request(self) -> Option<&'static str> {
        match self {
            Self::LoseRequest => Some("the request is lost"),
            Self::LoseReply => None,
            Self::Duplicate => Some("the request is duplicated"),
            Self::DuplicateLate => Some("the request is duplicated, and the copy is late"),
            Self::Delay => Some("the request is late"),
            Self::Partition => Some("the link is partitioned"),
            Self::Restart => Some("the peer restarts"),
        }
    }

    pub(super) fn of_a_reply(self) -> Option<&'static str> {
        match self {
            Self::LoseReply => Some("the reply is lost"),
            Self::Delay => Some("the reply is late"),
            _ => None,
        }
    }
}

impl Hazards {
    /// Those of `allowed` that have a `name` at this point.
    pub fn among(allowed: &[Fault], name: fn(Fault) -> Option<&'static str>) -> Self {
        let faults = Fault::ALL.iter().filter(|fault| allowed.contains(fault));
        let (faults, names) = faults
            .filter_map(|&fault| Some((fault, name(fault)?)))
            .unzip();
        Self { faults, names }
    }

    /// The fault that the search injects here, if any.
    #[track_caller]
    pub fn strike(&self) -> Option<Fault> {
        if self.faults.is_empty() {
            return None;
        }
        crate::fault_among(&self.names).map(|index| self.faults[index])
    }
}
