//! What a game needs on any host. A host's own prelude includes this, and adds its `Saveable`.

pub use crate::{
    Checkpoint, Collector, FactoryContext, Finished, Load, LoadContext, ManagerBuilder,
    ManagerPool, Metadata, Migration, MigrationFallback, Migrator, ModelClass, ModelError,
    ModelFactory, ModelResult, OldSaves, PartAdapter, ProblemKind, Reads, Report, Save,
    SaveContext, SaveData, SaveError, SaveErrorKind, SaveGame, SaveId, SaveManager, SaveModel,
    SavePatch, SavedName, Saver, SchemaLock, Scope, Settings, Slots, Status, Step, StoreError,
    Timeout, Value, page, save_migration, save_model_factory,
};
