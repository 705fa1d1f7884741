#include <boost/asio/ssl/context.hpp>

#include "api/server/server.hpp"

namespace sweepd::http {

Certificate loadCertificate(const std::optional<TlsFiles>& files) {
  using Context = boost::asio::ssl::context;
  if (!files) return nullptr;
  auto context = std::make_shared<Context>(Context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);

  boost::system::error_code error;
  context->use_certificate_chain_file(files->certificate, error);
  if (error) {
    throw InputError("tls: cannot use the certificate " + files->certificate + ": " +
                     error.message());
  }
  context->use_private_key_file(files->key, Context::pem, error);
  if (error || SSL_CTX_check_private_key(context->native_handle()) != 1) {
    throw InputError("tls: cannot use the key " + files->key + " with that certificate");
  }
  return context;
}

}  // namespace sweepd::http
