//! The one way in to a model, wherever it runs.

use std::rc::Rc;

use super::remote::Remote;
use super::{Model, Options, Reply, Request, Spec, Wallet};
use crate::record::Failure;

#[derive(Clone)]
pub struct Client {
    model: Rc<dyn Model>,
    spec: Spec,
    wallet: Rc<Wallet>,
}

impl Client {
    /// Checks the key and the address. Nothing is sent or downloaded yet.
    pub fn open(spec: &Spec, options: &Options, wallet: Rc<Wallet>) -> anyhow::Result<Self> {
        let model = if spec.is_local() {
            open_local(spec, options)?
        } else {
            Rc::new(Remote::open(spec, options, Rc::clone(&wallet))?)
        };
        Ok(Self { model, spec: spec.clone(), wallet })
    }

    /// One reply, retried where that may help, and entered in the wallet.
    pub async fn call(&self, request: &Request) -> Result<Reply, Failure> {
        let reply = self.model.call(request).await?;
        // A remote model settles each of its attempts itself.
        if self.spec.is_local() {
            self.wallet.note(&reply.spent);
        }
        Ok(reply)
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn has_tools(&self) -> bool {
        self.spec.has_tools()
    }
}

#[cfg(feature = "local")]
fn open_local(spec: &Spec, options: &Options) -> anyhow::Result<Rc<dyn Model>> {
    super::local::open(&spec.id, options)
}

#[cfg(not(feature = "local"))]
fn open_local(spec: &Spec, _: &Options) -> anyhow::Result<Rc<dyn Model>> {
    anyhow::bail!(
        "{spec} cannot run: this skillsift was built without the `local` feature\n\
         Install it with its default features, or choose another --model."
    )
}
