"""Runners that write JUnit XML by themselves, or of which only the exit code is known."""

import re
import shutil
from collections.abc import Iterator

from delegation.runners import node_scripts
from delegation.runners.runner import JUNIT, Project, Runner, Suite


class Maven(Runner):
    name, language, manifests = "maven", "java", ("pom.xml",)
    test_folders, test_names = ("test",), ("*Test.*", "*Tests.*")
    setup_names = (".mvn", "junit-platform.properties")

    def suites(self, project: Project) -> Iterator[Suite]:
        program = "./mvnw" if "mvnw" in project.paths else shutil.which("mvn") and "mvn"
        if "pom.xml" in project.paths and program:
            reports = "**/target/surefire-reports/TEST-*.xml"
            yield Suite(f"{program} -B -q test -Dmaven.test.failure.ignore", junit=reports)


class Gradle(Runner):
    name, language = "gradle", "java"
    manifests = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    test_folders, test_names = ("test",), ("*Test.*", "*Tests.*")

    def suites(self, project: Project) -> Iterator[Suite]:
        program = "./gradlew" if "gradlew" in project.paths else shutil.which("gradle") and "gradle"
        if program and any(name in project.paths for name in self.manifests):
            reports = "**/build/test-results/**/TEST-*.xml"
            yield Suite(f"{program} cleanTest test --continue", junit=reports)


class CTest(Runner):
    name, language, manifests = "ctest", "c", ("CMakeLists.txt",)
    test_folders, test_names = ("test", "tests"), ("test_*.*", "*_test.*", "*_tests.*")
    setup_names = ("CTestCustom.cmake", "CTestConfig.cmake")

    def suites(self, project: Project) -> Iterator[Suite]:
        if re.search(r"enable_testing|CTest", project.text("CMakeLists.txt")):
            build = "cmake -S . -B build && cmake --build build"
            yield Suite(f'{build} && ctest --test-dir build --output-junit "{JUNIT}"', junit=JUNIT)


class RSpec(Runner):
    name, language, manifests = "rspec", "ruby", ("Gemfile", ".rspec")
    test_folders, test_names, setup_names = ("spec",), ("*_spec.*",), (".rspec", "spec_helper.rb")

    def suites(self, project: Project) -> Iterator[Suite]:
        if shutil.which("bundle") and any(path.endswith("_spec.rb") for path in project.paths):
            if "rspec_junit_formatter" in project.text("Gemfile.lock"):
                options = f'--format RspecJunitFormatter --out "{JUNIT}"'
                yield Suite(f"bundle exec rspec {options}", junit=JUNIT)
            yield Suite("bundle exec rspec")


class PackageScript(Runner):
    name, language, manifests = "npm", "javascript", (node_scripts.MANIFEST,)

    def suites(self, project: Project) -> Iterator[Suite]:
        if "no test specified" not in node_scripts.scripts(project).get(
            "test", "no test specified"
        ):
            yield Suite(f"{node_scripts.package_manager(project)} run test")


class Make(Runner):
    """`make test`, which serves a project in which no other runner is found."""

    name, language, manifests = "make", "", ("Makefile",)

    def suites(self, project: Project) -> Iterator[Suite]:
        if target := re.search(r"^(test|check) *:", project.text("Makefile"), re.MULTILINE):
            yield Suite(f"make {target[1]}")


RUNNERS = (Maven(), Gradle(), CTest(), RSpec(), PackageScript(), Make())
