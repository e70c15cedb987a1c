#include <ringlet/net/tls/context.hpp>

#include "pem.hpp"
#include "settings.hpp"

namespace ringlet::net::tls {
namespace {

using detail::owned;
using detail::settings;
using detail::take_error;

constexpr std::size_t longest_protocol_name = 255;
constexpr std::size_t longest_protocol_list = 4096;

// Only forward secrecy and authenticated encryption. AES-128 is the fastest where the processor
// helps; a client that lacks such help lists ChaCha20 first, and gets it.
constexpr const char* tls12_ciphers = "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20";
constexpr const char* tls13_ciphers =
    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";

template <class Options>
result<std::shared_ptr<settings>> make_settings(const Options& options) {
  auto made = std::make_shared<settings>();
  made->handshake_timeout = options.handshake_timeout;
  for (const std::string& name : options.alpn) {
    if (name.empty() || name.size() > longest_protocol_name) return errc::bad_alpn;
    made->alpn.push_back(static_cast<unsigned char>(name.size()));
    made->alpn.insert(made->alpn.end(), name.begin(), name.end());
  }
  if (made->alpn.size() > longest_protocol_list) return errc::bad_alpn;
  return made;
}

result<SSL_CTX*> add_context(settings& to, const SSL_METHOD* side) {
  detail::forget_errors();
  SSL_CTX* context = to.contexts.emplace_back(SSL_CTX_new(side)).get();
  if (!context) return take_error();
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
                                   SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);

  // The system's configuration may have set a higher floor.
  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION &&
      !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
    return take_error();
  if (!SSL_CTX_set_cipher_list(context, tls12_ciphers) ||
      !SSL_CTX_set_ciphersuites(context, tls13_ciphers))
    return take_error();
  return context;
}

std::string lower_case(std::string_view name) {
  std::string lowered(name);
  for (char& letter : lowered)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  return lowered;
}

int choose_certificate(SSL* session, int* /*alert*/, void* argument) noexcept {
  const auto& server = *static_cast<const settings*>(argument);
  const char* asked = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
  if (!asked || server.contexts.size() == 1) return SSL_TLSEXT_ERR_OK;

  std::string name = lower_case(asked);
  auto found = server.by_name.find(name);
  if (const std::size_t dot = name.find('.'); found == server.by_name.end() && dot < name.size())
    found = server.by_name.find(name.replace(0, dot, "*"));
  if (found != server.by_name.end() && !SSL_set_SSL_CTX(session, found->second))
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  return SSL_TLSEXT_ERR_OK;
}

int choose_protocol(SSL* /*session*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void* argument) noexcept {
  const auto& ours = static_cast<const settings*>(argument)->alpn;
  const int outcome =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, ours.data(),
                            static_cast<unsigned>(ours.size()), offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

void index_names(settings& server, const X509& certificate, SSL_CTX* context) {
  const owned<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), index);
    if (name->type != GEN_DNS) continue;
    const std::string_view text(
        reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.dNSName)),
        static_cast<std::size_t>(ASN1_STRING_length(name->d.dNSName)));
    server.by_name.emplace(lower_case(text), context);
  }
}

result<> add_identity(settings& server, std::string_view chain_pem, std::string_view key_pem) {
  const auto chain = detail::parse_certificates(chain_pem);
  if (!chain) return chain.error();
  const auto key = detail::parse_key(key_pem);
  if (!key) return key.error();
  X509* own = chain->front().get();
  if (!X509_check_private_key(own, key->get())) {
    detail::forget_errors();
    return errc::key_mismatch;
  }

  const result<SSL_CTX*> added = add_context(server, TLS_server_method());
  if (!added) return added.error();
  SSL_CTX* context = *added;
  if (!SSL_CTX_use_certificate(context, own) || !SSL_CTX_use_PrivateKey(context, key->get()))
    return take_error();
  for (const owned<X509>& intermediate : std::span(*chain).subspan(1))
    if (!SSL_CTX_add1_chain_cert(context, intermediate.get())) return take_error();

  SSL_CTX_set_num_tickets(context, 0);  // The engine sends one later.
  SSL_CTX_set_tlsext_servername_callback(context, choose_certificate);
  SSL_CTX_set_tlsext_servername_arg(context, &server);
  if (!server.alpn.empty()) SSL_CTX_set_alpn_select_cb(context, choose_protocol, &server);
  index_names(server, *own, context);
  return {};
}

result<> trust(SSL_CTX* client, std::string_view pem) {
  const auto authorities = detail::parse_certificates(pem);
  if (!authorities) return authorities.error();
  for (const owned<X509>& each : *authorities)
    if (!X509_STORE_add_cert(SSL_CTX_get_cert_store(client), each.get())) return take_error();
  return {};
}

result<> require_verification(SSL_CTX* client, const client_options& options) {
  SSL_CTX_set_verify(client, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM* rules = SSL_CTX_get0_param(client);
  X509_VERIFY_PARAM_set_hostflags(
      rules, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  X509_VERIFY_PARAM_set_flags(rules,
                              X509_V_FLAG_PARTIAL_CHAIN);  // What is trusted need be no root.

  if (!options.authorities_file.empty()) {
    const result<> trusted =
        detail::read_certificate_file(options.authorities_file).and_then([&](std::string_view pem) {
          return trust(client, pem);
        });
    if (!trusted) return trusted;
  }
  if (!options.authorities_pem.empty()) return trust(client, options.authorities_pem);
  if (options.authorities_file.empty() && !SSL_CTX_set_default_verify_paths(client))
    return take_error();
  return {};
}

}  // namespace

result<server_context> server_context::from_files(const std::string& certificate,
                                                  const std::string& key,
                                                  const server_options& options) {
  const identity_files only{certificate, key};
  return from_files(std::span(&only, 1), options);
}

result<server_context> server_context::from_files(std::span<const identity_files> identities,
                                                  const server_options& options) {
  if (identities.empty()) return errc::bad_certificate;
  const auto made = make_settings(options);
  if (!made) return made.error();
  for (const identity_files& files : identities) {
    const auto chain = detail::read_certificate_file(files.certificate);
    if (!chain) return chain.error();
    const auto key = detail::read_key_file(files.key);
    if (!key) return key.error();
    if (const result<> added = add_identity(**made, *chain, *key); !added) return added.error();
  }
  return server_context(*made);
}

result<server_context> server_context::from_pem(std::string_view certificate, std::string_view key,
                                                const server_options& options) {
  const auto made = make_settings(options);
  if (!made) return made.error();
  return add_identity(**made, certificate, key).transform([&] { return server_context(*made); });
}

result<client_context> client_context::create(const client_options& options) {
  const auto made = make_settings(options);
  if (!made) return made.error();
  const result<SSL_CTX*> context = add_context(**made, TLS_client_method());
  if (!context) return context.error();

  // Unlike its neighbours, this returns zero for success.
  const auto& offer = (*made)->alpn;
  if (SSL_CTX_set_alpn_protos(*context, offer.data(), static_cast<unsigned>(offer.size())) != 0)
    return take_error();
  if (options.insecure_skip_verification) return client_context(*made);
  return require_verification(*context, options).transform([&] { return client_context(*made); });
}

}  // namespace ringlet::net::tls
