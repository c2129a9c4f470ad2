"""A Django site with a database, a form and a template. Run as a script, it is its own visitor:

shop.py PAGES: starts gunicorn with one worker, asks it for that many pages, and stops it.
"""
import os
import socket
import sys
import time

PAGE = """{% for loaf in loaves %}<p>{{ loaf.name|title }}: {{ loaf.price|floatformat:2 }},
{{ loaf.name|truncatechars:5 }}{% endfor %}{{ form.as_p }}"""


def create():
    import django
    from django.conf import settings

    settings.configure(
        ROOT_URLCONF=__name__,
        SECRET_KEY="none",
        ALLOWED_HOSTS=["*"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
        MIDDLEWARE=[
            "django.middleware.security.SecurityMiddleware",
            "django.middleware.gzip.GZipMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
        ],
    )
    django.setup()
    from django import forms
    from django.core.wsgi import get_wsgi_application
    from django.db import connection, models
    from django.http import HttpResponse
    from django.template import Context, Template
    from django.urls import path

    class Loaf(models.Model):
        name = models.CharField(max_length=40)
        price = models.FloatField()

        class Meta:
            app_label = "shop"

    with connection.schema_editor() as editor:
        editor.create_model(Loaf)
    Loaf.objects.bulk_create(Loaf(name=f"rye loaf {i}", price=i / 7) for i in range(200))
    order = forms.modelform_factory(Loaf, fields="__all__")
    page = Template(PAGE)

    def show(request):
        loaves = Loaf.objects.filter(price__gt=3).order_by("-name")[:30]
        return HttpResponse(page.render(Context({"loaves": loaves, "form": order(request.GET)})))

    globals()["urlpatterns"] = [path("", show)]
    return get_wsgi_application()


def visit(pages):
    for _ in range(pages):
        with socket.socket(socket.AF_UNIX) as server:
            while server.connect_ex("shop.socket"):
                time.sleep(0.01)
            server.sendall(b"GET /?name=rye HTTP/1.0\r\nHost: shop\r\nAccept-Encoding: gzip\r\n\r\n")
            assert server.makefile("rb").read().startswith(b"HTTP/1.0 200")


if __name__ == "__main__":
    import subprocess

    gunicorn = subprocess.Popen(
        [sys.executable, "-m", "gunicorn", "--log-level=error", "--bind=unix:shop.socket"]
        + ["--pythonpath", os.path.dirname(__file__), "shop:create()"]
    )
    try:
        visit(int(sys.argv[1]))
    finally:
        gunicorn.send_signal(2)
        gunicorn.wait()
