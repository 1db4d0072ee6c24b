//! From a URL and the environment to a client.

use std::sync::Arc;
use std::{env, io};

use object_store::ObjectStore;
use url::Url;

struct Provider {
    scheme: &'static str,
    /// The feature of this crate that it needs, and whether this build has that.
    feature: &'static str,
    is_built: bool,
    /// How the names of its environment variables start.
    variable_prefix: &'static str,
}

const PROVIDERS: [Provider; 3] = [
    Provider {
        scheme: "s3",
        feature: "s3",
        is_built: cfg!(feature = "s3"),
        variable_prefix: "AWS_",
    },
    Provider {
        scheme: "gs",
        feature: "gcs",
        is_built: cfg!(feature = "gcs"),
        variable_prefix: "GOOGLE_",
    },
    Provider {
        scheme: "az",
        feature: "azure",
        is_built: cfg!(feature = "azure"),
        variable_prefix: "AZURE_",
    },
];

/// By default a whole request may take 30 seconds, in which a large save never gets up a slow line.
/// This comes before the environment, which can change it.
const TIMEOUT: (&str, &str) = ("timeout", "2m");

/// Gives the client and the prefix. No error repeats the URL, since somebody may have put a secret in it.
pub(crate) fn connect(url: &str) -> io::Result<(Arc<dyn ObjectStore>, &str)> {
    let refuse = |reason: String| io::Error::new(io::ErrorKind::InvalidInput, reason);
    let malformed =
        || refuse("a bucket's URL is s3://, gs:// or az://, its name, and a prefix".into());
    let (scheme, rest) = url.split_once("://").ok_or_else(malformed)?;
    let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
    if bucket.contains(['@', ':']) || rest.contains('?') {
        return Err(refuse(
            "a bucket's URL takes no credentials or port; give those in the environment".into(),
        ));
    }
    if bucket.is_empty() {
        return Err(malformed());
    }
    let provider = PROVIDERS.into_iter().find(|known| scheme.eq_ignore_ascii_case(known.scheme));
    let Provider { scheme, feature, is_built, variable_prefix } = provider.ok_or_else(malformed)?;
    if !is_built {
        return Err(refuse(format!("{scheme}:// needs the feature `{feature}` of `pulse-cloud`")));
    }

    let variables = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let variables = Vec::from_iter(variables.filter(|(name, _)| name.starts_with(variable_prefix)));
    let given = variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let root = Url::parse(&format!("{scheme}://{bucket}")).map_err(|_| malformed())?;
    match object_store::parse_url_opts(&root, [TIMEOUT].into_iter().chain(given)) {
        Ok((store, _)) => Ok((store.into(), prefix)),
        Err(error) => {
            let reason = without_values(error.to_string(), &variables);
            Err(refuse(format!(
                "the variables that start with {variable_prefix} do not set up a client: {reason}"
            )))
        }
    }
}

/// Puts the name of a variable wherever a message quotes its value.
fn without_values(mut message: String, variables: &[(String, String)]) -> String {
    /// A shorter one is no secret, and would be found within other words.
    const SHORTEST: usize = 6;
    for (name, value) in variables.iter().filter(|(_, value)| value.len() >= SHORTEST) {
        message = message.replace(value, &format!("${name}"));
    }
    message
}
