//! The page's "Encrypted files". It uses the bare cipher, and makes the nonces itself.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};

use super::container::split;
use super::notation::Input;

/// The plain file inside an encrypted one.
pub(crate) fn decrypt(file: &[u8], key: [u8; 32]) -> Vec<u8> {
    let (fields, digest, second_segment) = split(file);
    assert_eq!(digest, 0, "body digest");
    let field = Input::whole(fields, |fields| {
        assert_eq!(fields.varint(), 1, "tag");
        fields.bytes()
    });
    let (prefix, first_segment) = field.split_at(19);

    let cipher = XChaCha20Poly1305::new(&key.into());
    let open = |segment: &[u8], suffix: [u8; 5]| {
        let nonce: [u8; 24] = [prefix, &suffix].concat().try_into().unwrap();
        cipher.decrypt(&nonce.into(), segment).unwrap()
    };
    let header = open(first_segment, [0, 0, 0, 0, 0]);
    assert_eq!(Input(&header[12..]).u32le(), header.len(), "the inner header's length");
    [header, open(second_segment, [0, 0, 0, 1, 1])].concat()
}
