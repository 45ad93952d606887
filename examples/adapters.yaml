# The backends that the example flows may call. `tracewalk dev` serves them from backends.py and
# sets DEMO_URL. A flow names an adapter, never a host, so only this file differs in production.
CrmAdapter: {kind: http, base_url: "${DEMO_URL}/crm"}
Orders: {kind: http, base_url: "${DEMO_URL}/orders"}
Loyalty: {kind: http, base_url: "${DEMO_URL}/loyalty"}
Catalog: {kind: http, base_url: "${DEMO_URL}/catalog"}
Reviews: {kind: http, base_url: "${DEMO_URL}/reviews"}
Warehouse: {kind: http, base_url: "${DEMO_URL}/warehouse"}
Payments: {kind: http, base_url: "${DEMO_URL}/payments"}
Fraud: {kind: http, base_url: "${DEMO_URL}/fraud"}
AirFreight: {kind: http, base_url: "${DEMO_URL}/carriers/air"}
RoadFreight: {kind: http, base_url: "${DEMO_URL}/carriers/road"}
