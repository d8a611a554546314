//! The one way in to a model, wherever it runs.

use std::rc::Rc;

#[cfg(feature = "local")]
use super::local::{self, LocalModel};
use super::remote::RemoteModel;
use super::{CallOptions, ModelId, ModelReply, ModelRequest, Wallet, endpoint, http};
use crate::base::record::TrialError;

#[derive(Clone)]
pub struct ModelClient {
    backend: Backend,
    model: ModelId,
}

#[derive(Clone)]
enum Backend {
    Remote(Rc<RemoteModel>),
    #[cfg(feature = "local")]
    Local(Rc<LocalModel>, Rc<Wallet>),
}

impl ModelClient {
    /// Checks the key and the address. Nothing is sent or downloaded yet.
    pub fn open(
        model: &ModelId,
        options: &CallOptions,
        wallet: Rc<Wallet>,
    ) -> anyhow::Result<Self> {
        let backend = match model.is_local() {
            false => Backend::Remote(Rc::new(RemoteModel::open(model, options, wallet)?)),
            #[cfg(feature = "local")]
            true => Backend::Local(Rc::new(LocalModel::open(&model.id, options)?), wallet),
            #[cfg(not(feature = "local"))]
            true => anyhow::bail!(
                "{model} cannot run: this skillsift was built without the `local` feature\n\
                 Install it with its default features, or choose another --model."
            ),
        };
        Ok(Self {
            backend,
            model: model.clone(),
        })
    }

    /// One reply, retried where that may help, and entered in the wallet.
    pub async fn call(&self, request: &ModelRequest) -> Result<ModelReply, TrialError> {
        match &self.backend {
            Backend::Remote(remote) => remote.call(request).await,
            #[cfg(feature = "local")]
            Backend::Local(local, wallet) => local
                .call(request)
                .await
                .inspect(|reply| wallet.pay(&reply.spent)),
        }
    }

    pub fn has_tools(&self) -> bool {
        self.model.has_tools()
    }
}

impl ModelId {
    /// All that decides who answers, for cache keys. It holds no secret.
    pub fn identity(&self, options: &CallOptions) -> String {
        let mut identity = self.to_string();
        if let Ok(url) = endpoint::url(self, options) {
            identity += &format!(" at {}", http::shown(&url));
        }
        #[cfg(feature = "local")]
        if self.is_local() {
            identity += &format!(" at {}", local::identity(&self.id));
        }
        if let Some(temperature) = options.temperature {
            identity += &format!(" temperature {temperature}");
        }
        if let Some(effort) = &options.effort {
            identity += &format!(" effort {effort}");
        }
        identity
    }
}
