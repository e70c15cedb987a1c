#include "tls/certificates.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

namespace test {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not make a test certificate");
}

template <class T>
auto own(T* made, void (*release)(T*)) {
  check(made != nullptr);
  return std::unique_ptr<T, void (*)(T*)>(made, release);
}

auto reader_of(const std::string& pem) { return own(BIO_new_mem_buf(pem.c_str(), -1), BIO_vfree); }

auto key_from(const std::string& pem) {
  return own(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, nullptr, nullptr),
             EVP_PKEY_free);
}

auto certificate_from(const std::string& pem) {
  return own(PEM_read_bio_X509(reader_of(pem).get(), nullptr, nullptr, nullptr), X509_free);
}

std::string written_by(auto write) {
  const auto sink = own(BIO_new(BIO_s_mem()), BIO_vfree);
  check(write(sink.get()));
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

identity make(const std::string& subject, int extension, const std::string& value, validity valid,
              const identity* issuer) {
  constexpr long day = 86400;
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owner = own(X509_new(), X509_free);
  X509* made = owner.get();
  check(X509_set_version(made, X509_VERSION_3) && X509_set_pubkey(made, key.get()));
  check(X509_gmtime_adj(X509_getm_notBefore(made), valid.from * day));
  check(X509_gmtime_adj(X509_getm_notAfter(made), valid.until * day));
  const auto name = own(X509_NAME_new(), X509_NAME_free);
  check(X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1,
                                   0));
  check(X509_set_subject_name(made, name.get()));
  const auto extra =
      own(X509V3_EXT_conf_nid(nullptr, nullptr, extension, value.c_str()), X509_EXTENSION_free);
  check(X509_add_ext(made, extra.get(), -1));

  const auto sign_as = [made](const X509* signer, EVP_PKEY* signing_key) {
    check(X509_set_issuer_name(made, X509_get_subject_name(signer)));
    check(X509_sign(made, signing_key, EVP_sha256()));
  };
  if (issuer) {
    sign_as(certificate_from(issuer->certificate).get(), key_from(issuer->key).get());
  } else {
    sign_as(made, key.get());
  }
  return {written_by([&](BIO* sink) { return PEM_write_bio_X509(sink, made); }),
          written_by([&](BIO* sink) {
            return PEM_write_bio_PrivateKey(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace

identity make_authority(const std::string& name, const identity* issuer) {
  return make(name, NID_basic_constraints, "critical,CA:TRUE", {}, issuer);
}

const identity& authority() {
  static const identity root = make_authority("test root");
  return root;
}

identity issue(const std::string& names, validity valid, const identity& issuer) {
  return make("localhost", NID_subject_alt_name, names, valid, &issuer);
}

std::string with_passphrase(const std::string& key) {
  return written_by([&](BIO* sink) {
    return PEM_write_bio_PKCS8PrivateKey(sink, key_from(key).get(), EVP_aes_128_cbc(), "secret", 6,
                                         nullptr, nullptr);
  });
}

tls::server_context serving(const identity& own, const tls::server_options& options) {
  return tls::server_context::from_pem(own.certificate, own.key, options).value();
}

tls::client_context trusting_client(tls::client_options options) {
  options.authorities_pem = authority().certificate;
  return tls::client_context::create(options).value();
}

task<handshakes> shake_hands(tls::server_context server, std::string host_name,
                             tls::client_context client) {
  connection plain = co_await connect_pair();
  auto [near, far] = co_await ringlet::when_all(
      tls::connect(std::move(plain.near), std::move(host_name), std::move(client)),
      tls::accept(std::move(plain.far), std::move(server)));
  co_return handshakes{std::move(near), std::move(far)};
}

}  // namespace test
