//! All that a view, a key or a menu can ask the window to do. Commands act once the panel that sent them is drawn.

use super::disk::{Dialog, DiskTask, Work};
use super::state::{CaptionOf, Preferences, Study, Topic};
use crate::analysis::{ChainRequest, Matrix, Request, Settings};
use crate::batch::eval::{EvalPlan, EvalRequest};
use crate::chat::EndpointSpec;
use crate::figure::Format;
use crate::method::{MethodSpec, Parameter, Value};
use crate::model::{Head, ModelSpec, OtherModel};
use crate::service::{LongRun, Remote};
use crate::store::{Selection, View};
use std::path::PathBuf;
use std::sync::Arc;

pub enum Command {
    Run,
    Stop,
    Undo,
    Redo,

    SetPrompt(String),
    SetSystem(Option<String>),
    SetReplyStart(String),
    /// Continue both answers after these tokens.
    Branch(Vec<u32>),
    StopForcing,
    MoveImage {
        from: usize,
        to: usize,
    },
    RemoveImage(usize),
    SetAsked(Option<Vec<usize>>),
    /// The image that the part with this text is about. `None` goes back to the one that it names.
    SetPartImage(String, Option<usize>),
    SetPair([usize; 2]),
    SetCaption(CaptionOf, Option<String>),
    Watch(String),
    Unwatch(usize),
    /// Make the prompt and this answer an earlier turn.
    FollowUp(String),
    ReturnToTurn(usize),
    /// Replace the images and the text with this request's, and run it in Compare.
    OpenQuestion(Box<Request>),

    SetValue(Parameter, Option<Value>),
    SelectMethod(MethodSpec),
    /// Select a method, and replace the values that its row had.
    SelectCell(MethodSpec),
    RemoveMethod(MethodSpec),
    TryEveryMethod,
    UsePaperValues,
    UseStartingValues,
    /// Double the length limit.
    Continue,
    UseNativeDetail,
    AdoptMethods(Box<EvalPlan>),
    SetPreferences(Box<Preferences>),

    SetModel(ModelSpec),
    SetOtherModel(Option<OtherModel>),
    CheckExactly,
    /// Run the model on that machine, or else on this one.
    Connect(Option<Remote>),
    Disconnect,
    /// Ask this chat server in the model's place, or else the model again.
    UseServer(Option<EndpointSpec>),
    StartAudit(Box<EvalRequest>),

    StartStudy(Study),
    StopStudy,
    KeepMatrix(Arc<Matrix>),
    RunChain(Box<ChainRequest>),
    StartLongRun(LongRun, Settings),

    Show(View),
    Select(Selection),
    SelectHeads(Vec<Head>),
    Pin,
    Unpin(usize),
    Tell(String),
    Dismiss(usize),
    ClearProblems(Topic),

    OpenRecipePanel,
    OpenFixDialog,
    OpenSettings,
    /// Show the image in this place large.
    Enlarge(usize),
    /// Open the save dialog for the whole run, as a file with this extension.
    SaveRun(&'static str),
    ExportView(Format),
    Ask(Dialog),
    /// Keep the present work, and open this.
    SwitchWork(Work),
    ReadPreview(PathBuf),
    Disk(DiskTask),
}
