//! What a scan of one file finds. Every place is a byte offset in that file.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use crate::aliases::Path;
use crate::literal::Values;

pub(crate) enum Role {
    Call(Vec<Values>),
    /// `self_type` is the type of the receiver, when that is plain `self` in an impl.
    MethodCall {
        arguments: Vec<Values>,
        self_type: Option<String>,
    },
    /// A path used as a value: a constant, a unit variant, a function handed on.
    Value,
    /// `rest` is where `..base` is.
    Literal {
        fields: Vec<(String, Values)>,
        rest: Option<usize>,
    },
    /// An assignment to the field of this name.
    Assignment(Values),
    /// A call of a local variable, or a use of one that holds the closure at this range.
    Local(Option<Range<usize>>),
    /// In a type, a pattern, an import or a macro that cannot be read.
    Other,
}

pub(crate) struct Use {
    pub role: Role,
    pub meanings: Rc<BTreeSet<Path>>,
    /// From the name to the end of the arguments.
    pub range: Range<usize>,
}

pub(crate) struct MacroCall {
    pub name: String,
    pub at: usize,
    /// Every name that its tokens may stand for.
    pub names: BTreeSet<String>,
    pub readable: bool,
    /// Whether it stands where items do, and so may declare some.
    pub declares: bool,
}

#[derive(Default)]
pub(crate) struct Facts {
    pub uses: Vec<Use>,
    pub identifiers: Vec<(String, usize)>,
    pub strings: Vec<(String, usize)>,
    pub macros: Vec<MacroCall>,
    /// The name and first argument of each attribute that has one.
    pub attributes: Vec<(String, String, usize)>,
    /// What functions return and constants hold, by the offset of the item's name.
    pub results: Vec<(usize, Values)>,
    /// The files that `#[path]` names. `include!` names none that can be trusted.
    pub inclusions: Vec<(Option<String>, usize)>,
    /// The first path that has too many meanings to list.
    pub tangle: Option<usize>,
}
