has_http = cpp.has_header('boost/beast/http/basic_parser.hpp', required: get_option('http'))
