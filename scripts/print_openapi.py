"""Prints the API's OpenAPI document, with no server."""

import json

from api.app import create_app

print(json.dumps(create_app(None).openapi()))
