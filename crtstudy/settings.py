"""Settings. With nothing set, everything lives in one data folder and needs no other server."""

import atexit
import gc
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import environ
import platformdirs

from crtstudy.home import prepare_home, read_secret_key
from crtstudy.s3_settings import s3_storage_settings

# By default the collector takes a third of the time to load WordNet or the spelling index.
gc.set_threshold(50_000)
# At exit it would go through every object several times, to free what the system frees anyway.
atexit.register(gc.freeze)

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# The wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

HOME = Path(env.str("CRTSTUDY_HOME", platformdirs.user_data_dir("crtstudy"))).expanduser().resolve()
prepare_home(HOME)
WORDNET_FOLDER = HOME / "wordnet"
PUBLIC_URL = (env.str("CRTSTUDY_PUBLIC_URL", "") or "http://127.0.0.1:8000").rstrip("/")
if urlsplit(PUBLIC_URL).scheme not in ("http", "https"):
    raise SystemExit("CRTSTUDY_PUBLIC_URL must begin with https:// or http://.")

SECRET_KEY_FILE = HOME / "secret-key"
SECRET_KEY_IS_GIVEN = bool(env.str("CRTSTUDY_SECRET_KEY", ""))
# `key_check` saves it once the database turns out to be new, and refuses it otherwise.
UNSAVED_SECRET_KEY = secrets.token_urlsafe(50)
SECRET_KEY = (
    env.str("CRTSTUDY_SECRET_KEY", "") or read_secret_key(SECRET_KEY_FILE) or UNSAVED_SECRET_KEY
)
DEBUG = env.bool("CRTSTUDY_DEBUG", False)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(PUBLIC_URL).hostname or ""]
ALLOWED_HOSTS += env.list("CRTSTUDY_ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# A participant's token is in the URL, so no other site may be told where they came from.
SECURE_REFERRER_POLICY = "same-origin"
# The sites that may show participants' pages in a frame. Nothing may frame the dashboard.
FRAME_ANCESTORS = env.list("CRTSTUDY_FRAME_ANCESTORS", default=[])
# gunicorn speaks plain HTTP, so an https address means that a proxy stands in front of it.
HAS_TLS = urlsplit(PUBLIC_URL).scheme == "https"
PROXIES = env.int("CRTSTUDY_PROXIES", int(HAS_TLS))
if HAS_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Only where nobody else can reach the site may an endpoint be on its machine without being listed.
IS_LOCAL_SITE = not PROXIES and set(ALLOWED_HOSTS) <= {"127.0.0.1", "localhost", "[::1]", "::1"}
PRIVATE_ENDPOINTS = env.list("CRTSTUDY_PRIVATE_ENDPOINTS", default=[])
# How many more people than a population has slots may come from one address in ten minutes.
EXTRA_ARRIVALS = env.int("CRTSTUDY_EXTRA_ARRIVALS", 300)
PROLIFIC_URL = env.str("CRTSTUDY_PROLIFIC_URL", "") or "https://api.prolific.com/api/v1"
PROLIFIC_POLL_SECONDS = env.float("CRTSTUDY_PROLIFIC_POLL_SECONDS", 15)
PROLIFIC_TIMEOUT_SECONDS = env.float("CRTSTUDY_PROLIFIC_TIMEOUT_SECONDS", 20)

INSTALLED_APPS = [
    "crtstudy",
    "analysis",
    "inference",
    "inference.participants",
    "inference.embeddings",
    "inference.vlm",
    "annotation.prolific",
    "annotation.reviewing",
    "annotation.regions",
    "annotation.recruitment",
    "annotation.studies",
    "annotation.hierarchy",
    "annotation.languages",
    "annotation.datasets",
    "jobs",
    "accounts",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "crtstudy.middleware.health_check_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "crtstudy.middleware.csp_middleware",
    "crtstudy.middleware.upload_limit_middleware",
    "crtstudy.middleware.shortcut_middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "crtstudy.urls"
WSGI_APPLICATION = "crtstudy.wsgi.application"

TEMPLATE_LOADERS = [
    "crtstudy.template_loader.CompactLoader",
    "django.template.loaders.app_directories.Loader",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "loaders": [("django.template.loaders.cached.Loader", TEMPLATE_LOADERS)],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "crtstudy.dashboard.context_processors.add_teams",
            ],
        },
    }
]

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "db.sqlite3"}}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # IMMEDIATE takes the write lock at the start; a later upgrade would fail instead of waiting.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL;",
        "timeout": 30,
    }
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "dashboard:login"
LOGIN_REDIRECT_URL = "dashboard:studies"
LOGOUT_REDIRECT_URL = "dashboard:login"
SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
if SENDS_MAIL:
    vars().update(env.email("EMAIL_URL"))
# A web worker sends the mail, and would wait for ever on a server that hangs.
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("CRTSTUDY_EMAIL_FROM", f"crtstudy@{urlsplit(PUBLIC_URL).hostname}")

LANGUAGE_CODE = "en"
# The built-in languages of participants' pages. Researchers' pages are in English.
LANGUAGES = [
    ("en", "English"),
    ("de", "German (model-translated)"),
    ("es", "Spanish (model-translated)"),
    ("zh-hans", "Chinese, simplified (model-translated)"),
]
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
# Served straight from the package, so that there is no collectstatic step to forget.
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME / "files"
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
STORAGES: dict[str, dict[str, object]] = {
    # An erasure writes a result's tables again in place.
    "default": {
        "BACKEND": "crtstudy.storage.ReservedSpaceStorage",
        "OPTIONS": {"allow_overwrite": True},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if env.str("CRTSTUDY_S3_BUCKET", ""):
    STORAGES["default"] = s3_storage_settings(env)
# The design form has one checkbox for each of a dataset's categories.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "crtstudy.api.authentication.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["crtstudy.api.errors.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "crtstudy.api.errors.IgnoreAcceptNegotiation",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_FILTER_BACKENDS": ["crtstudy.api.filters.StrictFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "crtstudy.api.filters.Pagination",
    "DEFAULT_SCHEMA_CLASS": "crtstudy.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "crtstudy.api.errors.handle_exception",
    "PAGE_SIZE": 100,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "crtstudy",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    # The default hook names enumerations after their fields, and several have a `state`.
    "POSTPROCESSING_HOOKS": [],
}

FOLDER_BROKER = "filesystem://localhost//"
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or FOLDER_BROKER
if CELERY_BROKER_URL == FOLDER_BROKER:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "queue"),
        "data_folder_out": str(HOME / "queue"),
        "control_folder": str(HOME / "queue-control"),
        "polling_interval": 0.1,
    }
else:
    # A broker that has stopped answering must hold up neither a page nor the sweep.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 3, "socket_connect_timeout": 3}
# Workers wait for the broker for as long as it takes.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True
# A job that misses the broker is found by the sweep; retrying here would only hold up a page.
CELERY_TASK_PUBLISH_RETRY = False

JOB_HEARTBEAT_SECONDS = env.float("CRTSTUDY_HEARTBEAT_SECONDS", 5)
WORKER_NICENESS = env.int("CRTSTUDY_WORKER_NICENESS", 15)
JOB_ATTEMPTS = 3
# Each kind's function and queue. Models have queues of their own, so they hold up nothing else.
JOB_KINDS = {
    "import_dataset": ("annotation.regions.uploads.import_dataset", "default"),
    "import_regions": ("annotation.regions.uploads.import_stored_regions", "default"),
    "import_study": ("analysis.folder.importer.import_study", "default"),
    "delete_hidden_row": ("jobs.staging.delete_hidden_row", "default"),
    "fetch_wordnet": ("annotation.designs.options.fetch_wordnet", "default"),
    "deal_draft": ("annotation.designs.drafts.deal_draft", "default"),
    "design_study": ("analysis.design.design_study", "default"),
    "design_waves": ("analysis.waves.design.design_waves", "default"),
    "deal_wave": ("analysis.waves.dealing.deal_wave", "waves"),
    "poll_prolific": ("annotation.prolific.polls.poll_prolific", "prolific"),
    "forecast_study": ("analysis.forecasts.forecast_study", "default"),
    "analyse_study": ("analysis.tasks.analyse_study", "default"),
    "redraw_version": ("analysis.tasks.redraw_version", "default"),
    "deal_walks": ("annotation.designs.walk.deal_walks", "default"),
    "guess_from_evaluation": ("inference.starts.guess_from_evaluation", "default"),
    "guess_from_embeddings": ("inference.starts.guess_from_embeddings", "models"),
    "crop_dataset": ("analysis.derived_datasets.crop_dataset", "default"),
    "agree_on_objects": ("analysis.tasks.match_objects", "default"),
    "flag_participants": ("analysis.tasks.flag_participants", "default"),
    "evaluate_model": ("inference.evaluation.evaluate_model", "models"),
    "sort_as_participant": ("inference.participants.tasks.sort_batches", "models"),
    "answer_as_participant": ("inference.participants.tasks.answer_questions", "chat"),
    "answer_at_endpoint": ("inference.participants.tasks.answer_questions", "endpoints"),
    "evaluate_open_vocabulary": ("inference.open_vocabulary.evaluate_open_vocabulary", "models"),
    "check_upload": ("inference.saved_models.check_upload", "models"),
    "embed_dataset": ("inference.embeddings.compute.embed_dataset", "models"),
    "detect_objects": ("inference.detection.detect_objects", "models"),
    "extend_labels": ("analysis.retargeting.extend_labels", "models"),
    "draw_check_sample": ("analysis.label_checks.sampling.draw_check_sample", "default"),
    "place_for_check": ("analysis.label_checks.sampling.place_for_check", "models"),
    "place_pictures": ("analysis.relabelled.stored.place_pictures", "models"),
    "screen_dataset": ("analysis.screening.datasets.screen_dataset", "models"),
    "translate_names": ("inference.translation.suggest_names", "chat"),
    "translate_names_at_endpoint": ("inference.translation.suggest_names", "endpoints"),
    "find_typical_images": ("inference.hierarchies.examples.find_typical_images", "models"),
    "find_typical_colours": ("inference.hierarchies.examples.find_typical_images", "default"),
    "attach_proposals": ("annotation.hierarchy.proposals.attach_proposals", "default"),
    "draft_differentiae": ("inference.hierarchies.differentiae.write_drafts", "chat"),
    "draft_at_endpoint": ("inference.hierarchies.differentiae.write_drafts", "endpoints"),
    "train_model": ("analysis.retargeting.train_model", "training"),
    "answer_photo": ("inference.photos.answer_photo", "photos"),
}
# These can be cancelled, as every job of the models can.
JOB_LONG_KINDS = ("import_dataset", "import_regions", "analyse_study")
CELERY_TASK_DEFAULT_QUEUE = "default"
# The other queues' workers need the `cnn` extra.
JOB_PLAIN_QUEUES = (CELERY_TASK_DEFAULT_QUEUE, "endpoints", "waves", "prolific")
# Workers elsewhere have the `cnn` extra, so the pages offer models though it is missing here.
MODEL_WORKERS = env.bool("CRTSTUDY_MODEL_WORKERS", False)

# Celery's own handler would write tracebacks with their tokens in.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {
            "class": "crtstudy.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"handlers": ["console"], "propagate": False},
        "gunicorn.access": {"handlers": ["console"], "propagate": False},
    },
}
