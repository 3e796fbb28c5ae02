//! Wake-up trees: the sequences of steps that the search still has to try.
//!
//! Invariant: the trees hold at most [`MAX_BRANCHES`] branches, plus one for each
//! task and choice along the path. Past that, sequences are cut to their first
//! step: the search stays complete, and may run some orders twice.

use crate::op::Access;

/// 24 MiB of branches.
pub(super) const MAX_BRANCHES: usize = 1 << 20;

/// Names an object across schedules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ObjectName(pub u32);

/// A step to try.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub lineage: u64,
    pub value: u32,
    pub object: ObjectName,
    pub access: Access,
}

/// A list of sibling branches, by the number of its first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Branches(u32);

impl Branches {
    pub const NONE: Self = Self(0);

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }
}

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub plan: Plan,
    pub children: Branches,
    pub siblings: Branches,
}

#[derive(Default)]
pub(super) struct Tree {
    branches: Vec<Branch>,
    free: Vec<Branches>,
    pub leaves: u64,
}

impl Tree {
    pub fn is_full(&self) -> bool {
        self.branches.len() - self.free.len() >= MAX_BRANCHES
    }

    #[inline(always)]
    pub fn first(&self, list: Branches) -> Option<&Branch> {
        self.branches.get((list.0 as usize).wrapping_sub(1))
    }

    pub fn set_siblings(&mut self, list: Branches, siblings: Branches) {
        self.branches[list.0 as usize - 1].siblings = siblings;
    }

    /// Makes a list that starts with a new branch.
    #[inline]
    pub fn prepend(&mut self, plan: Plan, children: Branches, siblings: Branches) -> Branches {
        self.leaves += u64::from(children.is_empty());
        let branch = Branch {
            plan,
            children,
            siblings,
        };
        if let Some(list) = self.free.pop() {
            self.branches[list.0 as usize - 1] = branch;
            return list;
        }
        self.branches.push(branch);
        Branches(self.branches.len() as u32)
    }

    /// Takes the first branch off a list. Its children stay.
    #[inline]
    pub fn pop(&mut self, list: Branches) -> Option<Branch> {
        let branch = *self.first(list)?;
        self.free.push(list);
        self.leaves -= u64::from(branch.children.is_empty());
        Some(branch)
    }

    /// Drops the branches of a list that `keep` refuses, with all below them.
    pub fn retain(&mut self, mut list: Branches, mut keep: impl FnMut(&Plan) -> bool) -> Branches {
        let (mut kept, mut last) = (Branches::NONE, Branches::NONE);
        while let Some(&branch) = self.first(list) {
            if keep(&branch.plan) {
                kept = if kept.is_empty() { list } else { kept };
                last = list;
            } else {
                if !last.is_empty() {
                    self.set_siblings(last, branch.siblings);
                }
                self.pop(list);
                let mut doomed = vec![branch.children];
                while let Some(below) = doomed.pop() {
                    doomed.extend(
                        self.pop(below)
                            .into_iter()
                            .flat_map(|gone| [gone.children, gone.siblings]),
                    );
                }
            }
            list = branch.siblings;
        }
        kept
    }
}
