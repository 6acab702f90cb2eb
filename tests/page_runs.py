"""Running a page without a browser."""

from streamlit.testing.v1 import AppTest

from .conftest import ROOT


def open_page(name, **parameters):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(f"pages/{name}.py")
    app.query_params.update({key: str(value) for key, value in parameters.items()})
    app.run()
    assert not app.exception
    return app


def messages(app):
    return " ".join(alert.value for alert in [*app.error, *app.warning]).replace("\\", "")
